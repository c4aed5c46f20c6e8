import json

import pytest

from kettle_bridge import KettleBridgeError
from kettle_bridge.cli.main import main
from tests.lineage.projects import EXAMPLE, edges, starts, ways


def test_a_report_column_is_traced_back_through_a_table_and_a_mapping(example):
    assert starts(example, "customer", "report.csv") == {
        f"customers.csv: {name} Name" for name in ("First", "Middle", "Last")
    }
    assert (
        "Middle Name -> substring[0, 1] -> MI -> concat[' '] -> Full Name -> Display Name -> name -> customer"
        in ways(example, "customer", "report.csv")
    )
    price = next(origin for origin in example.origins("revenue") if origin.source.name == "unit_price")
    assert price.operations == ("multiply", "total")


def test_and_forward_again(example):
    impact = example.impact("Middle Name", of="customers.csv")
    assert list(map(str, impact.columns)) == ["customers: name", "report.csv: customer"]
    assert impact.feeds == ["format_name.ktr", "load_customers.ktr", "sales_report.ktr"]


def test_a_field_that_only_filters_reaches_rows_but_no_column(example):
    impact = example.impact("status")
    assert impact.columns == []
    assert "Skip cancelled" in [step.name for step in impact.steps]
    assert list(map(str, impact.datasources)) == ["orders", "report.csv"]


def test_the_impact_of_a_table_includes_those_who_write_it(example):
    impact = example.impact("orders")
    assert list(map(str, impact.columns)) == ["report.csv: revenue"]
    assert {"Write orders", "Query orders"} <= {step.name for step in impact.steps}


def test_the_graph_speaks_the_metaverse_vocabulary(example):
    assert {edge.label for edge in example.graph.edges} - {"transient"} == set(
        "contains hops_to inputs outputs uses derives joins populates isreadby writesto dependencyof executes".split()
    )
    assert {node.type for node in example.graph.nodes} == {
        *("Transformation", "Transformation Step", "Transformation Stream field", "Job", "Job Entry"),
        *("File", "File Field", "Database Connection", "Database Table", "Database Column"),
    }
    assert ("sales_report.ktr: Sum by customer: customer_id", "customers: id") in edges(example, "joins")
    assert example.coverage == {"exact": 15, "assumed": 0, "idle": 0}
    assert example.problems == []


def test_feeds_meet_in_tables_and_follow_each_other_in_the_job(example):
    report = example.feeds["sales_report.ktr"]
    assert {"load_customers.ktr", "load_orders.ktr"} <= set(report.upstream)
    assert report.depends_on == ["load_orders.ktr"]
    assert example.feeds["load_customers.ktr"].used_by == ["load_orders.ktr"]
    assert example.feeds["load_orders.ktr"].downstream == ["sales_report.ktr"]


def test_a_question_can_be_narrowed_to_a_step_or_file(example):
    assert starts(example, "mi", "Take initial") == {"customers.csv: Middle Name"}
    assert [str(each.target) for each in example.origins("customer_id", file="load_orders.ktr")] == [
        "orders: customer_id"
    ]
    with pytest.raises(KettleBridgeError, match=r"no field or column 'revenu' in 'report.csv'. Did you mean 'revenue'"):
        example.origins("revenu", of="report.csv")


@pytest.mark.pdi
def test_the_project_runs_on_pdi(tmp_path):
    assert main(["run", str(EXAMPLE / "nightly.kjb"), "-p", f"WORK_DIR={tmp_path}"]) == 0
    assert (tmp_path / "report.csv").read_text() == "customer,revenue\nAnn M Lee,36.00\nBob J Ray,20.00\n"


def test_the_command_answers_questions(capsys):
    assert main(["lineage", str(EXAMPLE), "--origins", "revenue", "--of", "report.csv"]) == 0
    assert "from orders.csv: unit_price\n    unit_price -> multiply -> amount -> total" in capsys.readouterr().out
    assert main(["lineage", str(EXAMPLE), "--impact", "quantity"]) == 0
    assert "Columns\n  orders: amount\n  report.csv: revenue\n" in capsys.readouterr().out
    assert main(["lineage", str(EXAMPLE)]) == 0
    output = capsys.readouterr()
    assert "load_orders.ktr\n  reads  orders.csv\n  writes orders\n" in output.out
    assert "exact for 15 of 15 steps" in output.err


def test_the_command_writes_to_standard_output_and_takes_parameters(capfd):
    assert main(["lineage", str(EXAMPLE), "--format", "json", "-p", "WORK_DIR=/srv/shop"]) == 0
    identities = [node["properties"].get("identity") for node in json.loads(capfd.readouterr().out)["nodes"]]
    assert "/srv/shop/report.csv" in identities


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a .ktr or .kjb file"),
        (["absent.ktr"], "absent.ktr: cannot be read"),
        ([EXAMPLE / "data"], "there is no .ktr or .kjb file"),
        ([EXAMPLE, "-p", "WORKDIR=x"], "no file declares the parameter 'WORKDIR'"),
        ([EXAMPLE, "--output", "page.pdf"], "no format is known"),
        ([EXAMPLE, "--of", "orders"], "Add --origins or --impact"),
        ([EXAMPLE, "--track", "Tables"], "no definition is for 'Tables'"),
    ],
)
def test_a_mistake_is_one_message(arguments, message, capsys):
    assert main(["lineage", *map(str, arguments)]) == 1
    assert message in capsys.readouterr().err
