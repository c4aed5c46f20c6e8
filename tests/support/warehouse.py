"""The example warehouse, on any of the tests' databases."""

import hashlib
import re
import runpy
import shutil
from pathlib import Path

from kettle_bridge import execute
from tests.support.ktr import _xml
from tests.support.whole import DEFAULTS, files_in

EXAMPLE = Path(__file__).parents[2] / "examples" / "warehouse"
write_sources = runpy.run_path(str(EXAMPLE / "sources.py"))["write_sources"]


def copy_for(database, folder):
    """The job of a copy whose own connection is this database, as Kitchen needs it."""
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    connection = _xml("connection", database.connection("warehouse"))
    for file in folder.glob("*.k??"):
        file.write_text(re.sub(r"<connection>\s*<name>.*?</connection>", connection, file.read_text(), flags=re.DOTALL))
    return folder / "nightly.kjb"


def loaded_twice(database, folder, engine, facts=400, **options):
    """Each table's number of rows and digest, and the rejects, after two days."""
    variables, work = database.reset("SELECT 1"), folder / "work"
    shutil.rmtree(work, ignore_errors=True)
    job = copy_for(database, folder / "copy") if engine == "pdi" else EXAMPLE / "nightly.kjb"
    given = {"variables": variables} if engine == "pdi" else {"connections": {"warehouse": database.url}}
    for day in (1, 2):
        write_sources(work, day, facts)
        execute(job, {"WORK": work, "DAY": day}, engine=engine, **DEFAULTS, **given, **options)
    tables = {
        name: database.run(f"SELECT * FROM {name} ORDER BY 1") for name in ("dim_customer", "dim_product", "fact_sales")
    }
    digests = {name: [len(rows), hashlib.sha256(repr(rows).encode()).hexdigest()[:16]] for name, rows in tables.items()}
    return digests | files_in(work / "out")


def assert_as_kitchen(oracle, database, **options):
    def assert_equal(got, expected, *names):
        assert got == expected, " against ".join(names)

    key = hashlib.sha256(
        repr([database.kind, *(each.read_text() for each in sorted(EXAMPLE.glob("*.[ks]??")))]).encode()
    )
    expected = oracle.expected(key.hexdigest()[:16], lambda: loaded_twice(database, oracle.folder, "pdi"), assert_equal)
    assert_equal(loaded_twice(database, oracle.folder, "arrow", **options), expected, "kettle-bridge", "Kitchen")
    return expected
