"""examples/warehouse."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from kettle_bridge import KettleBridgeError, execute
from tests.support.warehouse import EXAMPLE, assert_as_kitchen, write_sources


def test_two_loads_leave_what_kitchen_leaves(oracle, database):
    left = assert_as_kitchen(oracle, database)
    assert left["dim_customer"][0] > 51, "some customers have a second version"
    assert left["fact_sales"][0] + sum(left[f"rejects-{day}.csv"].count("\n") - 1 for day in (1, 2)) == 800


def test_one_command_runs_it_on_sqlite(tmp_path):
    subprocess.run([sys.executable, EXAMPLE / "run.py", "--facts", "100"], cwd=tmp_path, check=True)
    with closing(sqlite3.connect(tmp_path / "warehouse-work/warehouse.db")) as database:
        assert database.execute("SELECT DISTINCT load_day FROM fact_sales ORDER BY 1").fetchall() == [(1,), (2,)]


def test_a_bad_sale_takes_the_failure_branch_and_loads_no_fact(tmp_path):
    write_sources(tmp_path, 1, 100)
    with (tmp_path / "in/sales.csv").open("a") as sales:
        sales.write("9,yesterday,1,P001,1\n")
    with pytest.raises(KettleBridgeError, match=r"step 'Sales'.*yesterday") as failure:
        execute(EXAMPLE / "nightly.kjb", {"WORK": tmp_path}, engine="arrow")
    assert [each.name for each in failure.value.result.entries if not each.success] == ["Load sales", "Give up"]
    assert [each.name for each in (tmp_path / "out").iterdir()] == ["failed.txt"]
    with closing(sqlite3.connect(tmp_path / "warehouse.db")) as database:
        assert database.execute("SELECT count(*) FROM fact_sales").fetchall() == [(0,)]
