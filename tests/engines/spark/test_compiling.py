"""What becomes Spark expressions, and that failures do not depend on it."""

import re

import pyarrow as pa
import pytest

from benchmarks import data, spark_baselines, spark_wide
from kettle_bridge import StepError
from kettle_bridge.udfs.spark import RunKettleTrans
from tests.engines.spark import shapes
from tests.engines.spark.shapes import graph, some_rows
from tests.engines.spark.support import (
    CLEANSE,
    FULLNAME,
    comparable,
    frame_of,
    local_result,
    physical_plan,
    python_stages,
    table_of,
)
from tests.support.ktr import chain, step

pytestmark = pytest.mark.spark

PEOPLE = pa.table({"firstname": ["fsj-firstname", "ada", None], "lastname": ["jwcdf-name", "", "x"]})
ORDERS = pa.table(
    {
        "id": [17, 18, 19],
        "name": [" qwerty ", None, "x"],
        "day": ["08/10/2019", "29/02/2020", "01/01/2011"],
        "price": ["2,750.11", "0.10", "1.00"],
        "qty": [3, 9, 0],
        "country": ["BR", None, "DE"],
        "phone": ["+1 (217) 3703543", "", None],
    }
)
BAD_NUMBER = pa.table({"n": [1, None, 3], "s": ["1", "oops", "3"], "k": ["a", "b", "c"]})


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin"])
@pytest.mark.parametrize(("path", "table"), [(FULLNAME, PEOPLE), (CLEANSE, ORDERS)], ids=["fullname", "cleanse"])
def test_the_workloads_have_no_python_stage(spark, setting, path, table, zone):
    with setting("spark.sql.session.timeZone", zone):
        result = RunKettleTrans(path).transform(frame_of(spark, table))
    expected = local_result(path, table.append_column("zoned", pa.nulls(3, pa.timestamp("us", "UTC"))), timezone=zone)
    assert python_stages(result) == 0
    assert comparable(table_of(result)) == comparable(expected.select(result.columns))


def test_a_simple_script_needs_no_python(spark):
    path, people = data.WORKLOADS["JavaScript"], PEOPLE.slice(0, 1)
    result = RunKettleTrans(path, compile=True).transform(frame_of(spark, people))
    assert python_stages(result) == 0
    assert comparable(table_of(result)) == comparable(local_result(path, people))


def test_the_baselines_of_the_benchmark_give_the_same_rows(spark):
    people, orders = frame_of(spark, PEOPLE), frame_of(spark, ORDERS)
    for by_hand in (
        spark_baselines.fullname_functions,
        spark_baselines.fullname_map_in_arrow,
        spark_baselines.fullname_pandas_udf,
    ):
        assert by_hand(people).collect() == RunKettleTrans(FULLNAME).transform(people).collect()
    assert spark_baselines.cleanse_functions(orders).collect() == RunKettleTrans(CLEANSE).transform(orders).collect()


def test_filters_and_pruning_reach_the_scan(spark, tmp_path):
    path = chain(shapes.calculate("UPPER_CASE", "s", "String"), shapes.where("n")).write(tmp_path / "filter.ktr")
    plan = physical_plan(RunKettleTrans(path).transform(frame_of(spark, some_rows())).select("k"))
    assert "PushedFilters: [IsNotNull(n)]" in plan
    assert "ReadSchema: struct<k:string,n:bigint>" in plan


def test_steps_without_a_translation_share_one_python_stage(spark, tmp_path):
    steps = [
        shapes.calculate(kind, "s", "String", f"{kind} {at}") for at, kind in enumerate(["UPPER_CASE", "SOUNDEX"] * 2)
    ]
    function = RunKettleTrans(chain(*steps, shapes.where("n")).write(tmp_path / "mixed.ktr"))
    frame = frame_of(spark, some_rows())
    assert python_stages(function.transform(frame)) == 1
    assert function.explain(frame).splitlines()[1:] == [
        "Spark expressions: 'UPPER_CASE 0'",
        "Arrow engine: 'SOUNDEX 1', 'UPPER_CASE 2', 'SOUNDEX 3' (Spark has no exact form for soundex)",
        "Spark expressions: 'Filter'",
    ]


def test_the_default_chooses_by_cost_and_says_why(spark, tmp_path):
    wide = spark_wide.wide_case(tmp_path, 30, 3)
    frame = frame_of(spark, wide.table)
    (line,) = RunKettleTrans(wide.path).explain(frame).splitlines()[1:]
    assert re.fullmatch(r"Arrow engine: 'Convert 0', .* \(estimated to be [\d.]+ times as fast as compiling .*\)", line)
    assert "Arrow engine" not in RunKettleTrans(wide.path, compile=True).explain(frame)
    assert comparable(table_of(frame.transform(RunKettleTrans(wide.path)))) == comparable(
        local_result(wide.path, wide.table)
    )
    many = spark.range(10**8).selectExpr("CAST(id AS STRING) firstname", "'x' lastname")
    assert "Arrow engine" not in RunKettleTrans(FULLNAME).explain(many)


def test_compiling_can_be_switched_off(spark):
    function = RunKettleTrans(FULLNAME, compile=False)
    assert python_stages(function.transform(frame_of(spark, PEOPLE))) == 1
    assert "(compiling is off)" in function.explain()


def test_a_long_chain_is_not_written_out_in_full(spark, tmp_path):
    doublings = [
        shapes.calculate("ADD", f"n{at - 1}" if at else "n", "Integer", f"n{at}", field_b="n") for at in range(25)
    ]
    path = chain(*doublings, shapes.where("n24")).write(tmp_path / "long.ktr")
    result = RunKettleTrans(path, compile=True).transform(frame_of(spark, some_rows()))
    assert comparable(table_of(result)) == comparable(local_result(path, some_rows()))


@pytest.mark.parametrize("parses", [False, True])
def test_a_wide_step_leaves_no_method_too_long_for_java_to_optimise(spark, tmp_path, parses):
    table = pa.table({f"p{at}": [f" {at},000.5 ", None] for at in range(12)})
    trims = [{"in_stream_name": name, "trim_type": "both", "lower_upper": "upper"} for name in table.column_names]
    numbers = [{"name": name, "type": "Number", "conversion_mask": "#,##0.00"} for name in table.column_names[:6]]
    steps = [step("StringOperations", fields={"field": trims}), step("SelectValues", fields={"meta": numbers})]
    path = chain(*steps[: 1 + parses]).write(tmp_path / "wide.ktr")
    result = RunKettleTrans(path, compile=True).transform(frame_of(spark, table))
    assert comparable(table_of(result)) == comparable(local_result(path, table))
    assert python_stages(result) == 0
    generated = spark._jvm.org.apache.spark.sql.execution.debug.package.codegenString(
        result._jdf.queryExecution().executedPlan()
    )
    assert max(map(int, re.findall(r"maxMethodCodeSize:(\d+)", generated))) < 8000


FAILING = {
    "in a column that is dropped": chain(shapes.parse(), shapes.drop("s")),
    "in a row that is filtered out": chain(shapes.parse(), shapes.where("n")),
    "in a branch to Abort": shapes.routed([shapes.to_output()], [step("Abort", "Parse", row_threshold=0)]),
    "in a side branch behind a sort": graph(["INPUT", "OUTPUT"], ["INPUT", shapes.sort("k"), shapes.parse()]),
}


@pytest.mark.parametrize("compile", [True, False])
@pytest.mark.parametrize("where", FAILING)
def test_a_failure_that_no_output_reads_still_fails(spark, tmp_path, where, compile):
    path = FAILING[where].write(tmp_path / "failing.ktr")
    with pytest.raises(StepError, match="step 'Parse'"):
        local_result(path, BAD_NUMBER)
    result = RunKettleTrans(path, compile=compile).transform(frame_of(spark, BAD_NUMBER))
    with pytest.raises(Exception, match=r"failing\.ktr: step 'Parse'"):
        result.where("k = 'a'").count()


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_only_rows_that_reach_a_step_fail_there(spark, setting, tmp_path, ansi):
    guarded, bare = chain(shapes.where("n"), shapes.parse()), chain(shapes.parse())
    frame = frame_of(spark, BAD_NUMBER)
    with setting("spark.sql.ansi.enabled", ansi):
        result = RunKettleTrans(guarded.write(tmp_path / "guarded.ktr")).transform(frame)
        assert [row.s for row in result.collect()] == [1, 3]
        with pytest.raises(Exception, match=r"step 'Parse': field 's': cannot read 'oops' as a number .*s = 'oops'"):
            RunKettleTrans(bare.write(tmp_path / "bare.ktr")).transform(frame).collect()


def test_names_and_constants_stay_text(spark, tmp_path):
    name, value = "a.b `c` ${env:HOME}", "it's \\ ${spark.app.name} --"
    path = chain(shapes.constant(value, "it's")).write(tmp_path / "text.ktr")
    result = RunKettleTrans(path).transform(spark.range(1).toDF(name))
    assert result.first().asDict() == {name: 0, "made": value}


def test_a_password_stays_out_of_the_plan(spark, tmp_path):
    variable = step("GetVariable", fields=shapes.fields({"name": "p", "variable": "${DB_PASSWORD}", "type": "String"}))
    function = RunKettleTrans(chain(variable).write(tmp_path / "secret.ktr"), variables={"DB_PASSWORD": "hunter2"})
    result = function.transform(spark.range(1))
    assert "hunter2" not in physical_plan(result)
    assert result.first().p == "hunter2"
