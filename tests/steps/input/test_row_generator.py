import pyarrow as pa
import pytest

from kettle_bridge import Transformation
from tests.support.ktr import chain, step
from tests.support.samples import FAILS, as_text, assert_refused, generating, rows_of

FIELDS = [
    {"name": "s", "type": "String", "nullif": " a "},
    {"name": "S", "type": "String", "set_empty_string": True},
    {"name": "i", "type": "Integer", "nullif": "1,000", "length": 6},
    {"name": "n", "type": "Number", "nullif": "1.234,5", "format": "#,##0.00", "decimal": ",", "group": "."},
    {"name": "d", "type": "Date", "nullif": "02.01.2020", "format": "dd.MM.yyyy"},
    {"name": "b", "type": "Boolean", "nullif": "yes"},
    {"name": "nothing", "type": "BigNumber"},
]


def generator(fields=FIELDS, limit=3, **options):
    return step("RowGenerator", "X", fields={"field": fields}, limit=limit, **options)


@pytest.mark.parametrize("limit", [0, 3, "${N}"])
def test_rows(oracle, limit):
    outcome = oracle.check(generating(generator(limit=limit), as_text("i", "n", "d")), {"a": [1]}, variables={"N": 3})
    assert len(rows_of(outcome)) == (3 if limit else 0)


@pytest.mark.parametrize(
    "source", [generator(limit="many"), generator([{"name": "i", "type": "Integer", "nullif": "x"}])]
)
def test_failures(oracle, source):
    assert oracle.check(generating(source), {"a": [1]}) == FAILS


def test_as_input_step_it_declares_its_fields(tmp_path):
    path = chain(input=generator(FIELDS[3:5])).write(tmp_path / "generate.ktr")
    rows = Transformation.load(path, input_step="X", engine="arrow").run(
        pa.table({"d": ["31.12.2020"], "N": ["1.000,5"]})
    )
    assert [str(value) for value in rows.to_pylist()[0].values()] == ["1000.5", "2020-12-31 00:00:00"]


def test_endless_rows_are_refused(tmp_path):
    assert_refused(generating(generator(never_ending=True)), tmp_path, "without end")
