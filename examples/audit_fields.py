"""Audits a DataFrame field by field with the generic normalizer."""

from datetime import date
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from kettle_bridge import transforms
from kettle_bridge.udfs.spark import RunKettleTrans

spark = SparkSession.builder.master("local[2]").config("spark.driver.host", "127.0.0.1").getOrCreate()
customers = spark.createDataFrame(
    [(1, "Ada", date(1815, 12, 10)), (2, None, date(1906, 12, 9)), (3, "Ada", None)], "id long, name string, born date"
)

normalizer = RunKettleTrans(Path(transforms.__file__).with_name("generic_normalizer.ktr"))
audit = (
    normalizer.transform(customers)
    .groupBy("fieldnum", "fieldname", "fieldtype")
    .agg(F.count_if(F.isnull("value")).alias("nulls"), F.count_distinct("value").alias("distinct"))
    .orderBy("fieldnum")
)
audit.show()
spark.stop()
