"""Runs fullname.ktr on local Spark: over columns, over a DataFrame, and from SQL."""

from pathlib import Path

from pyspark.sql import SparkSession

from kettle_bridge import transforms
from kettle_bridge.udfs.spark import RunKettleTrans

spark = SparkSession.builder.master("local[2]").config("spark.driver.host", "127.0.0.1").getOrCreate()
spark.sparkContext.setLogLevel("ERROR")
people = spark.createDataFrame([("fsj-firstname", "jwcdf-name"), ("ada", "Lovelace")], ["firstname", "lastname"])

fullname = RunKettleTrans(Path(transforms.__file__).with_name("fullname.ktr"))

people.select("lastname", fullname("firstname", "lastname")).show(truncate=False)

fullname.transform(people).show(truncate=False)
print(fullname.explain(people))

fullname.register(spark, "fullname")
people.createOrReplaceTempView("people")
spark.sql("SELECT fullname(firstname, lastname) AS fullname FROM people").show(truncate=False)

spark.stop()
