import pyarrow as pa
import pytest

from kettle_bridge import StepError, Transformation
from tests.support.ktr import Ktr, chain, injector, step
from tests.support.steps import calculate, filter_above, to_integer

ROWS = {"z": [1, 5, 9], "s": ["a", None, "3"], "b": [True, False, None]}
BOTH = pytest.mark.parametrize("kind", ["Mapping", "SimpleMapping"])


def sub_transformation(*steps, sorts=False, **options):
    fields = {"field": [{"name": "text", "type": "String"}], "select_unspecified": sorts}
    ktr = chain(*steps, input=step("MappingInput", "In", fields=fields), **options)
    ktr.steps[-1] = step("MappingOutput", "OUTPUT")
    return ktr


def call(kind, inputs=None, outputs=None, back=False, passed=None, inherit=True, file="sub.ktr"):
    entry = {"main_path": True, "rename_on_output": back, "connector": [{"parent": "s", "child": "text"}]}
    exit = {"main_path": True, "connector": [{"parent": "loud", "child": "LOUDER"}]}
    variables = [{"variable": name, "input": value} for name, value in (passed or {}).items()]
    mappings = {
        "input": {"mapping": inputs or [entry]},
        "output": {"mapping": outputs or [exit]},
        "parameters": {"variablemapping": variables, "inherit_all_vars": inherit},
    }
    location = "${Internal.Entry.Current.Directory}/" + file
    return step(kind, "Call", specification_method="filename", filename=location, mappings=mappings)


@BOTH
@pytest.mark.parametrize("back", [True, False])
@pytest.mark.parametrize("sorts", [True, False])
def test_renames(oracle, tmp_path, kind, back, sorts):
    sub_transformation(calculate("loud", "UPPER_CASE", "text"), sorts=sorts).write(tmp_path / "sub.ktr")
    oracle.check(chain(call(kind, back=back)), ROWS, variables={"sorts": sorts})


@BOTH
@pytest.mark.parametrize("inherit", [True, False])
def test_parameters_and_variables(oracle, tmp_path, kind, inherit):
    names = ["PASSED", "BLANK", "SHARED", "OWN", "UNDECLARED", "OUTER", "VARIABLE", "EMPTIED", "CHAINED"]
    names += ["Internal.Transformation.Filename.Name"]
    fields = [{"name": f"v{at}", "variable": f"${{{name}}}", "type": "String"} for at, name in enumerate(names)]
    defaults = dict.fromkeys(["PASSED", "BLANK", "SHARED", "OWN", "EMPTIED"], "inner")
    sub_transformation(step("GetVariable", fields={"field": fields}), parameters=defaults).write(tmp_path / "sub.ktr")
    passed = {"PASSED": "p-${OUTER}", "BLANK": None, "UNDECLARED": "u", "EMPTIED": None, "CHAINED": "${UNDECLARED}!"}
    outer = dict.fromkeys(["SHARED", "OUTER", "EMPTIED"], "outer")
    oracle.check(chain(call(kind, passed=passed, inherit=inherit), parameters=outer), ROWS, variables={"VARIABLE": "v"})


def test_several_outputs(oracle, tmp_path):
    steps = [step("MappingInput", "In"), filter_above("z", 4, "High", "Low")]
    steps += [step("MappingOutput", "High"), step("MappingOutput", "Low")]
    Ktr(steps, [("In", "Filter"), ("Filter", "High"), ("Filter", "Low")]).write(tmp_path / "sub.ktr")
    outputs = [{"input_step": "High", "output_step": "A"}, {"input_step": "Low", "output_step": "B"}]
    steps = [injector(), call("Mapping", outputs=outputs), step("Dummy", "A"), step("Dummy", "B")]
    oracle.check(Ktr(steps, [("INPUT", "Call"), ("Call", "A"), ("Call", "B")]), ROWS, output_step=["A", "B"])


@BOTH
def test_a_failure_inside_belongs_to_the_calling_step(oracle, tmp_path, kind):
    sub_transformation(to_integer("text")).write(tmp_path / "sub.ktr")
    assert oracle.check(chain(call(kind)), ROWS) == {"fails_in": "Call"}
    with pytest.raises(StepError, match=r"step 'Call' \(in sub\.ktr, step 'Parse'\)"):
        Transformation.load(tmp_path / "test.ktr").run(pa.table(ROWS))


def test_a_sub_transformation_can_be_called_directly(oracle):
    oracle.check(sub_transformation(calculate("loud", "UPPER_CASE", "text")), {"text": ["a", None], "n": [1, 2]})


def test_a_sub_transformation_that_calls_itself_is_refused(tmp_path):
    path = sub_transformation(call("SimpleMapping", inputs=[{"main_path": True}])).write(tmp_path / "sub.ktr")
    with pytest.raises(StepError, match="limits of 20 levels"):
        Transformation.load(path).run(pa.table({"text": ["a"]}))


def test_a_missing_sub_transformation_is_named(tmp_path):
    with pytest.raises(StepError, match=r"step 'Call'.*gone\.ktr does not exist"):
        Transformation.load(chain(call("Mapping", file="gone.ktr")).write(tmp_path / "x.ktr")).run(pa.table(ROWS))
