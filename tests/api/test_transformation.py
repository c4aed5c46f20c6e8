import datetime as dt
import math
import pickle
from decimal import Decimal
from importlib.resources import files

import pandas as pd
import pyarrow as pa
import pytest

from kettle_bridge import FieldHolder, KettleBridgeError, StepError, Transformation
from tests.support.ktr import Ktr, chain, injector, step
from tests.support.steps import calculate, change_type, filter_above, to_integer

FULLNAME = files("kettle_bridge.transforms") / "fullname.ktr"
NAMES = {"firstname": ["fsj-firstname"], "lastname": ["jwcdf-name"]}


@pytest.fixture
def load(tmp_path):
    return lambda ktr, **options: Transformation.load(ktr.write(tmp_path / "x.ktr"), **{"timezone": "UTC"} | options)


def test_the_first_example_on_arrow_and_pandas():
    fullname = Transformation.load(FULLNAME)
    assert fullname.run(pa.table(NAMES)).to_pydict() == {"fullname": ["FSJ-FIRSTNAME jwcdf-name"]}
    assert fullname.run(pd.DataFrame(NAMES)).to_dict("list") == {"fullname": ["FSJ-FIRSTNAME jwcdf-name"]}
    assert fullname.input_fields().names == ["firstname", "lastname"]
    assert fullname.output_schema(pa.table(NAMES).schema) == pa.schema([("fullname", pa.string())])


def test_no_rows_give_the_output_schema():
    assert Transformation.load(FULLNAME).run(pa.table(NAMES).slice(0, 0)).column_names == ["fullname"]


def test_batches_are_read_only_as_they_are_needed():
    def endless():
        while True:
            yield pa.record_batch(NAMES)

    assert next(Transformation.load(FULLNAME).run_batches(endless())).num_rows == 1


def test_columns_that_pass_through_keep_their_type(load):
    table = pa.table(
        {
            "n": pa.array([1, 9, None], pa.int16()),
            "float": pa.array([0.1, -0.0, None], pa.float32()),
            "decimal": pa.array([Decimal("0"), Decimal("-1.5"), None], pa.decimal128(5, 2)),
            "day": [dt.date(1, 1, 1), dt.date(9999, 12, 31), None],
            "zoned": pa.array([0, 1635642000_000001, None], pa.timestamp("us", "Europe/Berlin")),
            "large": pa.array(["", "é", None], pa.large_string()),
            "list": [[1], [], None],
            "struct": [{"a": 1}, None, {"a": None}],
        }
    )
    assert load(chain(filter_above("n", 0)), timezone="America/New_York").run(table) == table.slice(0, 2)


def test_a_step_that_needs_a_nested_column_says_so(load):
    with pytest.raises(StepError, match=r"step 'Filter': field 'n' is a list<item: int64>, for which Kettle has no"):
        load(chain(filter_above("n", 0))).run(pa.table({"n": [[1]]}))


def test_dates_without_a_zone_are_the_wall_clock(load):
    ktr = chain(calculate("hour", "HOUR_OF_DAY", "t", type="Integer"))
    noon = dt.datetime(2024, 7, 1, 12)
    naive, zoned = pa.array([noon], pa.timestamp("ms")), pa.array([noon], pa.timestamp("ms", "UTC"))
    hours = [load(ktr, timezone="Europe/Berlin").run(pa.table({"t": t}))["hour"][0].as_py() for t in (naive, zoned)]
    assert hours == [12, 14]


def test_a_time_that_the_clocks_skipped_is_an_error(load):
    with pytest.raises(StepError, match="field 't': the clocks in Europe/Berlin skipped 2024-03-31 02:30"):
        load(chain(), timezone="Europe/Berlin").run(pa.table({"t": [dt.datetime(2024, 3, 31, 2, 30)]}))


def test_computed_dates_carry_the_zone_if_the_input_has_one(load):
    table = pa.table({"t": pa.array([0], pa.timestamp("ms", "UTC")), "s": ["2024"]})
    result = load(chain(change_type("s", "Date", conversion_mask="yyyy")), timezone="+05:30").run(table)
    assert result["s"][0].as_py().isoformat() == "2024-01-01T00:00:00+05:30"


def test_nanoseconds_are_not_dropped_silently(load):
    with pytest.raises(StepError, match="field 't'"):
        load(chain()).run(pa.table({"t": pa.array([1], pa.timestamp("ns"))}))


def test_a_computed_bignumber_is_rounded_half_to_even_or_kept_as_text(load):
    ktr, table = chain(change_type("s", "BigNumber")), pa.table({"s": ["0.125", "0.135", "-12"]})
    assert load(ktr, bignumber=(4, 2)).run(table)["s"].to_pylist() == [Decimal("0.12"), Decimal("0.14"), Decimal(-12)]
    assert load(ktr, bignumber="text").run(table)["s"].to_pylist() == ["0.125", "0.135", "-12"]
    with pytest.raises(StepError, match=r"field 's': -12 has too many digits for decimal\(3, 2\)"):
        load(ktr, bignumber=(3, 2)).run(table)


def test_pandas_gets_types_that_keep_every_value(load):
    table = pa.table({"big": [2**53 + 1, None], "flag": [True, None], "x": [math.nan, None]})
    result = load(chain()).run(table.to_pandas(types_mapper=pd.ArrowDtype))
    assert result["big"][0] == 2**53 + 1
    assert result["flag"].isna().tolist() == [False, True]
    assert pa.array(result["x"]).is_null().to_pylist() == [False, True]


def test_several_inputs_and_outputs_are_dicts(load):
    steps = [injector("A"), injector("B"), step("Dummy", "X"), step("Dummy", "Y")]
    loaded = load(Ktr(steps, [("A", "X"), ("B", "Y")]), input_step=["a", "B"], output_step=["X", "y"])
    one, two = pa.table({"n": [1]}), pa.table({"s": ["two"]})
    assert loaded.run({"a": one, "B": two}) == {"X": one, "y": two}
    with pytest.raises(KettleBridgeError, match="pass a dict with the keys 'a', 'B'; got 'a'"):
        loaded.run({"a": one})


def test_rows_per_step_are_counted(load):
    counts = {}
    load(chain(filter_above("n", 1))).run(pa.table({"n": [1, 2, 3]}), counts)
    assert {name: (c.read, c.written) for name, c in counts.items()} == {
        "INPUT": (0, 3),
        "Filter": (3, 2),
        "OUTPUT": (2, 2),
    }


def test_an_error_names_the_file_step_field_and_value_and_can_be_pickled(load):
    with pytest.raises(StepError, match=r"x\.ktr: step 'Parse': field 's'.*'two'") as raised:
        load(chain(to_integer("s"))).run(pa.table({"s": ["1", "two"]}))
    assert pickle.loads(pickle.dumps(raised.value)).step == "Parse"


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"engine": "hop"}, "no engine 'hop'"),
        ({"timezone": "Europe/Berln"}, "Europe/Berlin"),
        ({"locale": "klingon"}, "no locale 'klingon'"),
        ({"bignumber": (5, 9)}, "bignumber"),
        ({"partitioning": {"Nobody": "row"}}, "'Nobody'"),
    ],
)
def test_a_bad_option_is_refused_at_loading(option, cause):
    with pytest.raises(KettleBridgeError, match=cause):
        Transformation.load(FULLNAME, **option)


def test_a_field_holder_takes_its_type_by_name():
    assert FieldHolder("id", "integer").type == "Integer"
    with pytest.raises(KettleBridgeError, match="no type 'Long'"):
        FieldHolder("id", "Long")
