"""The query that `kettle-hive --spark` prints, run as it is in Spark SQL."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.udfs import cases
from tests.udfs.cases import AWKWARD_BYTES, AWKWARD_TEXTS, PLAIN_TEXTS, rows_of, unchanged
from tests.udfs.hive_tables import awkward, hive_schema, split_script
from tests.udfs.support import bare_python

pytestmark = pytest.mark.spark


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("transform")


@pytest.fixture(scope="module")
def transform(spark, folder):
    python = bare_python(folder / "worker")

    def run(name, case):
        own = folder / f"transform_{name}"
        own.mkdir()
        pq.write_table(case.sent, own / "in.parquet")
        source = spark.read.schema(hive_schema(case.sent)).parquet(str(own / "in.parquet"))
        (source.repartition(2) if case.spans_rows else source).createOrReplaceTempView("source")
        first, query = split_script(case.script("hive", own, "--spark", f"--python={python}"))
        for statement in first:
            spark.sql(statement)
        spark.sql(query).write.parquet(str(own / "out"))
        return rows_of(pq.read_table(own / "out", coerce_int96_timestamp_unit="us"))

    return run


@pytest.mark.parametrize("name", ["fullname", "keyed", "whole", "default", "lossless"])
def test_the_printed_query_gives_the_right_rows(transform, folder, setting, name):
    named_cases = cases.common_cases(folder) | {
        "default": awkward([*PLAIN_TEXTS, ""], AWKWARD_BYTES),
        "lossless": awkward(AWKWARD_TEXTS, AWKWARD_BYTES, "--lossless"),
    }
    with setting("spark.sql.session.timeZone", "Europe/Berlin"):
        named_cases[name].check(transform(name, named_cases[name]))


def test_a_value_that_would_be_corrupted_fails_the_query(transform):
    with pytest.raises(Exception, match="should have 1 fields"):
        transform("with_tab", unchanged(pa.table({"s": ["a\tb"]}), "s string"))
