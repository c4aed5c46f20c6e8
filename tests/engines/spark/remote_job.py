"""A job for workers that cannot import the project. As a program, it runs over Spark Connect on the given port."""

import os
import secrets
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from pyspark.sql import SparkSession

from kettle_bridge import transforms
from kettle_bridge.udfs.spark import RunKettleTrans


def check_shipping(spark):
    def can_import(batches):
        assert not any(map(find_spec, ("kettle_bridge", "lxml")))
        return batches

    spark.range(0, 2, 1, 2).mapInArrow(can_import, "id bigint").collect()

    path = Path(shutil.copy(Path(transforms.__file__).with_name("fullname.ktr"), "."))
    compiled, on_workers = RunKettleTrans(path), RunKettleTrans(path, compile=False)
    path.unlink()
    people = spark.range(0, 4, 1, 2).selectExpr("concat('ß', id) firstname", "'x' lastname")
    on_workers.register(spark, "fullname")
    for result in (
        compiled.transform(people),
        on_workers.transform(people),
        people.select(on_workers("firstname", "lastname")),
        people.selectExpr("fullname(firstname, lastname)"),
    ):
        assert [row[0] for row in result.collect()] == [f"SS{number} x" for number in range(4)]

    cleanse = RunKettleTrans(
        Path(transforms.__file__).with_name("cleanse.ktr"), timezone="Europe/Berlin", compile=False
    )
    order = spark.sql("SELECT 1 id, 'a' name, '1/2/2020' day, '1,5' price, 2 qty, 'DE' country, '(1)' phone")
    assert cleanse.transform(order).select("total", "year", "region", "phone").first() == (30, 2020, "EMEA", "1")


if __name__ == "__main__":
    os.environ["SPARK_CONNECT_AUTHENTICATE_TOKEN"] = secrets.token_hex()
    settings = {
        "spark.ui.enabled": "false",
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": sys.argv[1],
    }
    server = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    spark = SparkSession.builder.remote(f"sc://localhost:{sys.argv[1]}").create()
    assert "connect" in type(spark).__module__
    check_shipping(spark)
    # A sort, a checkpoint and a write through the driver.
    writer = RunKettleTrans(sys.argv[2], variables={"DIR": os.getcwd()})
    assert [row.id for row in writer.transform(spark.range(0, 3, 1, 2)).collect()] == [2, 1, 0]
    assert Path("out").read_text().split() == ["id", "2", "1", "0"]
    spark.stop()
    print("agreed")
