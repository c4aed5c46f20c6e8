"""The workloads as a Spark user would write them by hand. Each takes a DataFrame and gives one."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F


def fullname_functions(people: DataFrame) -> DataFrame:
    return people.select(F.concat(F.upper("firstname"), F.lit(" "), "lastname").alias("fullname"))


def fullname_map_in_arrow(people: DataFrame) -> DataFrame:
    def fullname(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            joined = pc.binary_join_element_wise(pc.utf8_upper(batch["firstname"]), batch["lastname"], " ")
            yield pa.record_batch([joined], names=["fullname"])

    return people.mapInArrow(fullname, "fullname string")


def fullname_pandas_udf(people: DataFrame) -> DataFrame:
    def fullname(firstname: pd.Series, lastname: pd.Series) -> pd.Series:
        return firstname.str.upper() + " " + lastname

    return people.select(F.pandas_udf(fullname, "string")("firstname", "lastname").alias("fullname"))


def cleanse_functions(orders: DataFrame) -> DataFrame:
    country = F.col("country")
    region = F.when(country.isin("DE", "FR"), "EMEA").when(country == "US", "AMER").when(country != "", "other")
    parsed = orders.where(F.col("qty") > 0).withColumns(
        {
            "name": F.upper(F.trim("name")),
            "day": F.to_timestamp("day", "dd/MM/yyyy"),
            "price": F.regexp_replace("price", ",", "").cast("double"),
            "phone": F.regexp_replace("phone", "[^0-9]", ""),
        }
    )
    return parsed.withColumns(
        {"total": F.col("price") * F.col("qty"), "year": F.year("day").cast("bigint"), "region": region}
    )
