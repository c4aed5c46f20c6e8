"""examples/warehouse with its transformations on Spark."""

from pathlib import Path

import pytest
import xlrd

from tests.support.warehouse import assert_as_kitchen

pytestmark = [pytest.mark.spark, pytest.mark.slow]


def test_two_loads_leave_what_kitchen_leaves(oracle, server_database, spark, monkeypatch):
    # The workers of the other tests lack the packages for Excel and MariaDB.
    monkeypatch.setitem(spark.sparkContext.environment, "PYTHONPATH", str(Path(xlrd.__file__).parents[1]))
    assert assert_as_kitchen(oracle, server_database, spark=spark)["fact_sales"][0] > 700
