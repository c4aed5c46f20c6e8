"""examples/warehouse with its transformations on Spark."""

import pytest

from tests.support.warehouse import assert_as_kitchen

pytestmark = [pytest.mark.spark, pytest.mark.slow]


def test_two_loads_leave_what_kitchen_leaves(oracle, server_database, spark):
    assert assert_as_kitchen(oracle, server_database, spark=spark)["fact_sales"][0] > 700
