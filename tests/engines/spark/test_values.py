"""No value is damaged on its way through Spark, in any of the three forms."""

import math
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from kettle_bridge import KettleBridgeError, StepError, UnsupportedError
from kettle_bridge.udfs.spark import RunKettleTrans
from tests.engines.spark import shapes
from tests.engines.spark.support import FULLNAME, comparable, frame_of, local_result, python_stages, table_of
from tests.support.ktr import chain, injector, step

pytestmark = pytest.mark.spark

# Both show 02:30 in Berlin.
REPEATED_HOUR = [1_603_585_800_000_000, 1_603_589_400_000_000]
AWKWARD = pa.table(
    {
        "s": ["", None, "a\tb\n\\N", "😀\0"],
        "i": [2**53 + 1, None, -(2**63), 2**63 - 1],
        "n": [math.nan, None, -0.0, 5e-324],
        "b": pa.array([Decimal("9" * 20 + "." + "9" * 18), None, Decimal("-1E-18"), 0], pa.decimal128(38, 18)),
        "l": [True, None, False, True],
        "t": pa.array([*REPEATED_HOUR, None, 253_402_214_399_999_999], pa.timestamp("us", "UTC")),
        "d": pa.array([*REPEATED_HOUR, None, -12_219_292_800_001_000], pa.timestamp("us", "UTC")),
        "y": [b"\xff\0\t", None, b"", b"test"],
    }
)
KINDS = ("String", "Integer", "Number", "BigNumber", "Boolean", "Timestamp", "Date", "Binary")
DECLARED = injector(**dict(zip(AWKWARD.column_names, KINDS, strict=True)))
PEOPLE = {"firstname": ["fsj-firstname", "straße", None], "lastname": ["jwcdf-name", "", "x"]}
FULL_NAMES = ["FSJ-FIRSTNAME jwcdf-name", "STRASSE ", None]


@pytest.fixture(autouse=True)
def in_berlin(setting):
    with setting("spark.sql.session.timeZone", "Europe/Berlin"):
        yield


def transformed(function, frame):
    return function.transform(frame)


def called(function, frame):
    return frame.select(function(*frame.columns).alias("row")).select("row.*")


def from_sql(function, frame):
    function.register(frame.sparkSession, "kettle")
    return frame.selectExpr(f"kettle({', '.join(frame.columns)}) AS row").select("row.*")


@pytest.mark.parametrize("form", [transformed, called, from_sql])
def test_awkward_values_come_back_unchanged(spark, tmp_path, form):
    ktr = chain(shapes.calculate("SOUNDEX", "s", "String"), input=DECLARED)
    function = RunKettleTrans(ktr.write(tmp_path / "same.ktr"), compile=False)
    result = table_of(form(function, frame_of(spark, AWKWARD)))
    assert comparable(result.drop_columns("Calculate")) == comparable(AWKWARD)


@pytest.mark.parametrize("compile", [True, False])
def test_other_types_follow_the_rows_as_they_are(spark, tmp_path, compile):
    frame = spark.range(3).selectExpr(
        "CAST(id AS INT) n",
        "'a,b' s",
        "CAST(id AS FLOAT) / CAST(3 AS FLOAT) f",
        "CAST(id AS DECIMAL(5, 2)) money",
        "DATE'1500-02-28' day",
        "TIMESTAMP_NTZ'2020-03-29 02:30:00' skipped",
        "array(id, NULL) list",
        "map('k', timestamp_seconds(id)) map",
        "named_struct('inner', array(named_struct('x', id))) struct",
        "INTERVAL 2 DAYS span",
    )
    path = chain(shapes.split(), shapes.sort("n", ascending=False)).write(tmp_path / "follow.ktr")
    result = RunKettleTrans(path, compile=compile).transform(frame).drop("Split")
    assert result.dtypes == frame.dtypes
    assert result.collect() == [row for row in reversed(frame.collect()) for _ in "ab"]


def test_a_step_cannot_read_a_type_that_kettle_lacks(spark, tmp_path):
    with pytest.raises(StepError, match="step 'Sort': field 'tags'"):
        RunKettleTrans(chain(shapes.sort("tags")).write(tmp_path / "tags.ktr")).transform(
            frame_of(spark, shapes.some_rows())
        )


@pytest.mark.parametrize("compile", [True, False])
def test_steps_read_narrow_types_and_dates_as_the_local_run_does(spark, tmp_path, compile):
    table = pa.table(
        {
            "n": pa.array([7, -2], pa.int16()),
            "f": pa.array([0.1, math.nan], pa.float32()),
            "day": [date(2020, 3, 29), date(1500, 3, 1)],
            "at": pa.array(REPEATED_HOUR, pa.timestamp("us", "UTC")),
        }
    )
    steps = [
        shapes.calculate("MULTIPLY", "f", "Number", "product", field_b="n"),
        shapes.calculate("ADD_HOURS", "day", "Date", "later", field_b="n"),
        shapes.calculate("HOUR_OF_DAY", "at", "Integer", "hour"),
    ]
    path = chain(*steps).write(tmp_path / "narrow.ktr")
    result = RunKettleTrans(path, compile=compile).transform(frame_of(spark, table))
    assert python_stages(result) == (not compile)
    assert comparable(table_of(result)) == comparable(local_result(path, table, timezone="Europe/Berlin"))


def test_a_computed_bignumber_leaves_as_asked(spark, tmp_path):
    path = chain(shapes.calculate("MULTIPLY", "b", "BigNumber", field_b="b")).write(tmp_path / "square.ktr")
    frame = spark.sql("SELECT CAST(2.5 AS DECIMAL(3, 1)) b")
    assert RunKettleTrans(path, bignumber=(2, 1)).transform(frame).first() == (Decimal("2.5"), Decimal("6.2"))
    assert RunKettleTrans(path, bignumber="text").transform(frame).first().Calculate == "6.25"
    with pytest.raises(Exception, match=r"step 'OUTPUT': field 'Calculate': 6\.25 has too many digits"):
        RunKettleTrans(path, bignumber=(2, 2)).transform(frame).collect()
    with pytest.raises(KettleBridgeError, match="at most 38 digits"):
        RunKettleTrans(path, bignumber=(50, 2)).transform(frame)


def test_a_function_can_be_passed_to_a_dataframe(spark):
    result = frame_of(spark, PEOPLE).transform(RunKettleTrans(FULLNAME))
    assert [row.fullname for row in result.collect()] == FULL_NAMES


def test_a_function_is_loaded_from_a_file_object(spark):
    with open(FULLNAME, "rb") as file:
        function = RunKettleTrans(file)
    assert [row.fullname for row in function.transform(frame_of(spark, PEOPLE)).collect()] == FULL_NAMES
    assert "INPUT" in function._repr_svg_()


def test_other_parameters_for_one_call(spark, tmp_path):
    variable = step("GetVariable", fields=shapes.fields({"name": "p", "variable": "${P}", "type": "String"}))
    function = RunKettleTrans(chain(variable, parameters={"P": "usual"}).write(tmp_path / "p.ktr"))
    assert function.transform(spark.range(1), parameters={"P": "once"}).first().p == "once"
    assert function.transform(spark.range(1)).first().p == "usual"


def test_settings_that_spark_does_not_know_may_raise(spark, monkeypatch, tmp_path):
    """As on Databricks serverless."""
    get = type(spark.conf).get
    monkeypatch.setattr(type(spark.conf), "get", lambda conf, key, *default: get(conf, key))
    frame = frame_of(spark, shapes.some_rows(5))
    assert RunKettleTrans(chain(shapes.sequence()).write(tmp_path / "n.ktr")).transform(frame).count() == 5


def test_one_field_is_a_plain_column(spark):
    fullname, people = RunKettleTrans(FULLNAME), frame_of(spark, PEOPLE)
    assert [row.fullname for row in people.select(fullname("firstname", F.col("lastname"))).collect()] == FULL_NAMES
    fullname.register(spark, "fullname")
    assert [row[0] for row in people.selectExpr("fullname(firstname, lastname)").collect()] == FULL_NAMES


def test_a_column_of_another_type_is_converted_with_the_declared_format(spark, tmp_path):
    declared = [{"name": "day", "type": "Date", "format": "dd.MM.yyyy"}, {"name": "id", "type": "String"}]
    declared += [{"name": "noon", "type": "Timestamp"}, {"name": "eve", "type": "Date"}]
    source = step("CsvInput", "INPUT", fields=shapes.fields(*declared))
    function = RunKettleTrans(chain(input=source).write(tmp_path / "declared.ktr"))
    table = {"day": ["24.12.2020", None], "id": [2**53 + 1, None], "noon": [datetime(2020, 6, 1, 12), None]}
    frame = frame_of(spark, {**table, "eve": [date(2020, 12, 24), None]})
    rows = table_of(called(function, frame).selectExpr("unix_seconds(day)", "id", "unix_seconds(noon)", "day = eve"))
    assert comparable(rows)[1] == [("1608764400", "'9007199254740993'", "1591005600", "True"), ("None",) * 4]
    with pytest.raises(Exception, match="step 'INPUT': field 'day'"):
        called(function, frame.withColumn("day", F.lit("soon"))).collect()


@pytest.mark.parametrize(("zone", "hour"), [("Asia/Kolkata", 5), ("+08:00", 8), ("UTC-3:30", 20)])
def test_the_time_zone_is_the_sessions_unless_one_is_given(spark, setting, tmp_path, zone, hour):
    path = chain(shapes.calculate("HOUR_OF_DAY", "t", "Integer")).write(tmp_path / "hour.ktr")
    frame = spark.sql("SELECT timestamp_seconds(0) t")
    with setting("spark.sql.session.timeZone", zone):
        assert RunKettleTrans(path).transform(frame).first().Calculate == hour
        assert RunKettleTrans(path, timezone="UTC").transform(frame).first().Calculate == 0


def test_the_column_form_says_what_it_cannot_do(spark, tmp_path):
    def function(*steps, **options):
        return RunKettleTrans(chain(*steps, **options).write(tmp_path / "refused.ktr"))

    for spanning in (shapes.where("s"), shapes.split(), shapes.sequence()):
        with pytest.raises(UnsupportedError, match=rf"step '{spanning['name']}'.*\.transform"):
            function(spanning, input=injector(s="String"))("s")
    with pytest.raises(StepError, match="takes 2 fields, 'firstname', 'lastname', but got 1"):
        RunKettleTrans(FULLNAME)("firstname")
    with pytest.raises(KettleBridgeError, match=r"declares no fields.*schema="):
        function()("s")
    assert spark.range(1).select(function(shapes.drop("a"))("id", "id", schema="a bigint, b bigint")).first().b == 0


def test_lineage_links_the_columns(spark):
    lineage = RunKettleTrans(FULLNAME).lineage(frame_of(spark, PEOPLE))
    assert lineage.column_sources("output") == {"fullname": ["firstname", "lastname"]}
