"""Any step in, any step out, on PDI."""

import datetime as dt

import pyarrow as pa
import pytest

from kettle_bridge import StepError
from tests.engines.pdi.support import NUMBERS, PUT, java_step, load, mapping_step, sub_transformation, text_step
from tests.support.ktr import Ktr, chain, injector, step, with_error_hop

pytestmark = pytest.mark.pdi

ROWS_FROM_RESULT = step("RowsFromResult", "INPUT")


class WithDatabase(Ktr):
    """Its connection is of a type that PDI cannot even load."""

    def xml(self):
        connection = "<connection><name>warehouse</name><type>NO_SUCH_DATABASE</type></connection>"
        return super().xml().replace("<order>", connection + "<order>")


def file_output(name, path, **options):
    return step("TextFileOutput", name, file={"name": path, "extention": "txt"}, format="UNIX", **options)


def test_neither_a_replaced_table_input_nor_a_table_output_touches_its_database(tmp_path):
    columns = [{"stream_name": "text", "column_name": "label"}, {"stream_name": "N", "column_name": "id"}]
    steps = [
        step("TableInput", "Read", connection="warehouse", sql="SELECT n FROM numbers"),
        text_step('"x"'),
        step("TableOutput", "Write", connection="warehouse", specify_fields=True, fields={"field": columns}),
    ]
    ktr = WithDatabase(steps, [("Read", "Java"), ("Java", "Write")])
    result = load(ktr, tmp_path, input_step="Read", output_step="Write").run(NUMBERS)
    assert result.to_pydict() == {"label": ["x"] * 10, "id": list(range(10))}


@pytest.mark.parametrize("kind", ["TextFileOutput", "PropertyOutput", "SomeVendorsOutput"])
def test_a_sink_named_as_the_output_writes_nothing(tmp_path, kind):
    sink = {**file_output("Write", tmp_path / "written"), "type": kind}
    assert load(chain(sink), tmp_path, output_step="Write").run(NUMBERS) == NUMBERS
    assert [path.name for path in tmp_path.iterdir()] == ["test.ktr"]


@pytest.mark.parametrize("kind", ["CsvInput", "ExcelInput"])
def test_declared_formats_convert_columns_and_reach_later_steps(tmp_path, kind):
    fields = [
        {"name": "day", "type": "Date", "format": "dd.MM.yyyy"},
        {"name": "price", "type": "Number", "format": "#,##0.00", "decimal": ",", "group": "."},
    ]
    source = step(kind, "INPUT", filename="absent.csv", rownum_field="line", fields={"field": fields})
    ktr = chain(
        text_step('get(Fields.In, "day").getString(row) + " " + get(Fields.In, "price").getString(row)'), input=source
    )
    result = load(ktr, tmp_path).run(pa.table({"more": [1], "PRICE": [1234.5], "day": ["29.02.2024"]}))
    assert result.to_pylist() == [
        {"day": dt.datetime(2024, 2, 29), "price": 1234.5, "more": 1, "text": "29.02.2024 1.234,50"}
    ]
    with pytest.raises(StepError, match=r"(?s)step 'INPUT': .*Field 'day' cannot take the value 'soon'"):
        load(ktr, tmp_path).run(pa.table({"price": [1.0], "day": ["soon"]}))


def test_a_side_branch_takes_its_share_but_does_not_run(tmp_path):
    ktr = chain(input=ROWS_FROM_RESULT)
    ktr.steps += [file_output("Side", tmp_path / "side"), step("NoSuchPlugin")]
    ktr.hops += [("INPUT", "Side"), ("Side", "NoSuchPlugin")]
    assert load(ktr, tmp_path).run(NUMBERS)["n"].to_pylist() == [0, 2, 4, 6, 8]
    assert not (tmp_path / "side.txt").exists()


def test_an_injectors_side_branch_runs_but_nothing_after_the_output(tmp_path):
    ktr = chain()
    ktr.steps += [file_output("Side", tmp_path / "side"), file_output("After", tmp_path / "after")]
    ktr.hops += [("INPUT", "Side"), ("OUTPUT", "After")]
    assert load(ktr, tmp_path).run(NUMBERS)["n"].to_pylist() == [0, 2, 4, 6, 8]
    assert (tmp_path / "side.txt").read_text().split() == ["1", "3", "5", "7", "9"]
    assert not (tmp_path / "after.txt").exists()


def test_a_step_in_the_middle_can_be_the_input_or_both_ends(tmp_path):
    ktr = chain(java_step("stopAll();", "Skipped"), text_step('"x"', "Middle"), input=ROWS_FROM_RESULT)
    assert load(ktr, tmp_path, input_step="Middle").run(NUMBERS) == NUMBERS
    assert load(ktr, tmp_path, input_step="Middle", output_step="Middle").run(NUMBERS) == NUMBERS


def test_two_inputs_flow_at_their_own_pace(tmp_path):
    lookup = step(
        "StreamLookup",
        "OUTPUT",
        **{"from": "Names"},
        lookup={"key": {"name": "n", "field": "id"}, "value": {"name": "name", "rename": "name", "type": "String"}},
    )
    ktr = Ktr([injector(), injector("Names"), lookup], [("INPUT", "OUTPUT"), ("Names", "OUTPUT")])
    names = pa.table({"id": range(50_000), "name": [f"#{n}" for n in range(50_000)]})
    result = load(ktr, tmp_path, input_step=["INPUT", "Names"]).run(
        {"INPUT": pa.table({"n": range(50_000)}), "Names": names}
    )
    assert result["name"] == names["name"]


def test_good_and_rejected_rows_are_two_outputs(tmp_path):
    odd = f'if (seen % 2L == 0L) putError(getInputRowMeta(), row, 1L, "odd", "n", "E1"); else {PUT}'
    ktr = with_error_hop(chain(java_step(odd)), "Java")
    results = load(ktr, tmp_path, output_step=["OUTPUT", "REJECTED"]).run(NUMBERS)
    assert results["OUTPUT"]["n"].to_pylist() == [0, 2, 4, 6, 8]
    assert results["REJECTED"].to_pylist()[0] == {"n": 1, "errors": 1, "error_fields": "n", "error_codes": "E1"}


def test_every_copy_of_an_output_step_is_read(tmp_path):
    ktr = chain({**java_step(PUT), "copies": 3})
    assert sorted(load(ktr, tmp_path, output_step="Java").run(NUMBERS)["n"].to_pylist()) == list(range(10))


@pytest.mark.parametrize("output", ["Sub", "OUTPUT"])
def test_a_mapping_runs_and_can_be_the_output(tmp_path, output):
    sub_transformation(text_step('getVariable("V")')).write(tmp_path / "sub.ktr")
    ktr = chain(mapping_step("${Internal.Entry.Current.Directory}/sub.ktr"))
    assert load(ktr, tmp_path, output_step=output, variables={"V": "v"}).run(NUMBERS)["text"].to_pylist() == ["v"] * 10


def test_a_sub_transformation_can_be_called_directly(tmp_path):
    assert load(sub_transformation(text_step('"x"')), tmp_path).run(NUMBERS)["text"].to_pylist() == ["x"] * 10


def test_a_second_injector_must_be_named_as_an_input(tmp_path):
    ktr = chain()
    ktr.steps.append(injector("Forgotten"))
    ktr.hops.append(("Forgotten", "OUTPUT"))
    with pytest.raises(StepError, match=r"step 'Forgotten': .*Name it as an input"):
        load(ktr, tmp_path).run(NUMBERS)


def test_pdi_names_the_fields_of_a_source_that_only_it_knows(tmp_path):
    ktr = chain(input=java_step("stopAll();", "INPUT", code="Integer"))
    assert load(ktr, tmp_path).run(pa.table({"more": ["x"], "CODE": ["7"]})).to_pylist() == [{"code": 7, "more": "x"}]
