import datetime as dt

import pyarrow as pa
import pytest

from kettle_bridge import StepError, Transformation, UnsupportedError
from tests.support.ktr import Ktr, chain, injector, step
from tests.support.steps import change_type, constant

FIELDS = [
    {"name": "Day", "type": "Date", "format": "dd.MM.yyyy"},
    {"name": "price", "type": "Number", "format": "#,##0.00", "decimal": ",", "group": ".", "trim_type": "both"},
    {"name": "name", "type": "String", "trim_type": "both"},
]
ROWS = {"extra": [1, 2], "NAME": [" a ", None], "price": ["1.234,5", None], "day": ["31.01.2024", None]}


@pytest.mark.parametrize("source", ["CsvInput", "TextFileInput", "FixedInput", "ExcelInput", "getXMLData"])
def test_declared_formats_convert_text_and_stay_with_the_field(oracle, source):
    reader = step(source, "INPUT", fields={"field": FIELDS})
    oracle.check(chain(input=reader), ROWS)
    oracle.check(chain(change_type("day", "String", "A"), change_type("price", "String", "B"), input=reader), ROWS)


def test_a_value_of_the_declared_type_is_left_alone(tmp_path):
    path = chain(input=step("CsvInput", "INPUT", fields={"field": FIELDS})).write(tmp_path / "x.ktr")
    row = {"Day": dt.date(2024, 1, 31), "price": 1.23456, "name": " a "}
    assert Transformation.load(path).run(pa.Table.from_pylist([row])).to_pylist() == [row]


def test_the_line_number_of_a_reader_is_optional(tmp_path):
    reader = step("CsvInput", "INPUT", rownum_field="line", fields={"field": FIELDS[2:]})
    loaded = Transformation.load(chain(input=reader).write(tmp_path / "x.ktr"))
    assert loaded.run(pa.table({"name": ["a"]})).to_pylist() == [{"name": "a"}]
    assert loaded.run(pa.table({"line": ["7"], "name": ["a"]})).to_pylist() == [{"name": "a", "line": 7}]


def test_a_missing_column_is_named(tmp_path):
    path = chain(input=injector(a="String", b="String")).write(tmp_path / "x.ktr")
    with pytest.raises(StepError, match=r"x\.ktr: step 'INPUT': the input has no column for 'b'; its columns are 'A'"):
        Transformation.load(path).run(pa.table({"A": ["x"]}))


def test_text_that_does_not_fit_its_declared_type_is_named(tmp_path):
    path = chain(input=injector(n="Integer")).write(tmp_path / "x.ktr")
    with pytest.raises(StepError, match=r"step 'INPUT': field 'n'.*'seven'"):
        Transformation.load(path).run(pa.table({"n": ["7", "seven"]}))


@pytest.mark.parametrize(
    ("sink", "columns"),
    [
        (step("TableOutput"), ["a", "b"]),
        (step("TableOutput", specify_fields=True, fields={"field": [{"column_name": "B", "stream_name": "b"}]}), ["B"]),
        (step("TableOutput", tablename_in_field=True, tablename_field="b", tablename_in_table=False), ["a"]),
        (step("InsertUpdate", lookup={"value": [{"name": "column", "rename": "a"}]}), ["column"]),
        (step("TextFileOutput", fields={"field": [{"name": "b"}, {"name": "a"}]}), ["b", "a"]),
    ],
)
def test_a_sink_as_the_output_gives_what_it_would_write(oracle, sink, columns):
    ktr = Ktr([injector(), sink], [("INPUT", sink["name"])])
    outcome = oracle.check(ktr, {"a": [1], "b": ["x"]}, output_step=sink["name"])
    assert [name for name, _ in outcome["outputs"][sink["name"]]["fields"]] == columns


def test_a_sink_on_the_way_is_refused(tmp_path):
    path = chain(step("OraBulkLoader"), constant(a="a")).write(tmp_path / "x.ktr")
    with pytest.raises(UnsupportedError, match="name it as the output step"):
        Transformation.load(path, engine="arrow").run(pa.table({"n": [1]}))
