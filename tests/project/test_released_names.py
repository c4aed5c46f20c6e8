"""The names that released docs and examples use. Add to these lists; never take anything out."""

import inspect
import logging
import re
from importlib import import_module, metadata
from pathlib import Path
from pkgutil import resolve_name

import pytest

IMPORTS = {
    "kettle_bridge": "FieldHolder KettleBridge KettleBridgeError RowMeta StepError Transformation UnsupportedError",
    "kettle_bridge.extending": "BIGNUMBER BINARY BOOLEAN DATE INTEGER NUMBER STRING TIMESTAMP Field ListOf Literal "
    "Routed RowError Step Stream as_bignumber as_binary as_boolean as_date as_integer as_number as_string "
    "as_timestamp convert function step_type when",
    "kettle_bridge.engines.base": "StepCounts",
    "kettle_bridge.lineage": "EntryAnalysis Lineage StepAnalysis definitions_in_force",
    "kettle_bridge.steps.registry": "StepType built_in_step_types",
    "kettle_bridge.udfs.spark": "RunKettleTrans",
}
# The arguments of each function: in order up to the star, and by keyword after it.
SIGNATURES = {
    "kettle_bridge:Transformation.load": "path input_step output_step parameters variables locale timezone bignumber "
    "engine * kettle_home java java_options partitioning",
    "kettle_bridge:Transformation.run": "self data counts profile",
    "kettle_bridge:Transformation.run_batches": "self batches counts",
    "kettle_bridge:Transformation.input_fields": "self",
    "kettle_bridge:Transformation.output_schema": "self schema",
    "kettle_bridge:Transformation.lineage": "self schema",
    "kettle_bridge:KettleBridge.init": "self",
    "kettle_bridge:KettleBridge.get_kettle_classpath": "self",
    "kettle_bridge:KettleBridge.start_transformation": "self path fields",
    "kettle_bridge:KettleBridge.add_row": "self row",
    "kettle_bridge:KettleBridge.next_row": "self",
    "kettle_bridge:KettleBridge.finish_transformation": "self",
    "kettle_bridge:KettleBridge.close": "self",
    "kettle_bridge.extending:step_type": "id title * error_code limits declared_fields optional_fields",
    "kettle_bridge.extending:function": "returns * takes_nulls can_fail deterministic needs",
    "kettle_bridge.udfs.spark:RunKettleTrans": "path * compile",
    "kettle_bridge.udfs.spark:RunKettleTrans.__call__": "self * schema",
    "kettle_bridge.udfs.spark:RunKettleTrans.register": "self spark name schema",
    "kettle_bridge.udfs.spark:RunKettleTrans.transform": "self data counts",
    "kettle_bridge.udfs.spark:RunKettleTrans.explain": "self data",
    "kettle_bridge.udfs.spark:RunKettleTrans.lineage": "self data",
}
_PDI = "--kettle-home --java --java-option"
_LOAD = f"{_PDI} --input-step --output-step -p --parameter --variable --locale --timezone --bignumber --partitioning"
_INPUT = "--input --input-format --encoding --separator --decimal --date-order --type"
_FILTER = (
    f"{_LOAD} --engine --build --bundle-libraries --from --grouped --input --lossless --order-by --python --schema"
)
FLAGS = {
    "kettle-bridge run": f"{_LOAD} {_INPUT} --engine --output --output-format --profile --quiet -q",
    "kettle-bridge check": f"{_LOAD} --engine --format --json",
    "kettle-bridge verify": f"{_LOAD} {_INPUT} --show",
    "kettle-bridge doctor": _PDI,
    "kettle-bridge lineage": "--definitions --format --impact --list-definitions --namespace --of --origins --output "
    "-o -p --parameter --send --strict --styles --track --variable",
    "kettle-pig": f"{_FILTER} --script --empty-as-null --into --udf",
    "kettle-hive": f"{_FILTER} --script --spark",
}
LOGGERS = {
    "kettle_bridge.pdi": "engines.pdi.jvm",
    "kettle_bridge.rows": "plan.row_log",
    "kettle_bridge.script": "languages.javascript.host",
}
ENTRY_POINT_GROUPS = ("kettle_bridge.steps", "kettle_bridge.step_analyzers", "kettle_bridge.entry_analyzers")


@pytest.mark.parametrize("module", IMPORTS)
def test_imports(module):
    assert [name for name in IMPORTS[module].split() if not hasattr(import_module(module), name)] == []


@pytest.mark.parametrize("name", SIGNATURES)
def test_arguments(name):
    positional, _, keywords = (part.split() for part in SIGNATURES[name].partition("*"))
    signature = inspect.signature(resolve_name(name))
    assert list(signature.parameters)[: len(positional)] == positional
    signature.bind(*positional, **dict.fromkeys(keywords))


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command, capsys, monkeypatch):
    program, *words = command.split()
    monkeypatch.setattr("sys.argv", [program, *words, "--help"])
    with pytest.raises(SystemExit):
        metadata.entry_points(group="console_scripts")[program].load()()
    assert set(FLAGS[command].split()) <= set(re.findall(r"--?[a-z][a-z-]*", capsys.readouterr().out))


@pytest.mark.parametrize("name", LOGGERS)
def test_loggers(name):
    module = import_module(f"kettle_bridge.{LOGGERS[name]}")
    assert logging.getLogger(name) in [each for each in vars(module).values() if isinstance(each, logging.Logger)]


def test_entry_point_groups_and_shipped_files():
    package = Path(import_module("kettle_bridge").__file__).parent
    source = "".join(path.read_text(encoding="utf-8") for path in package.rglob("registry.py"))
    assert [group for group in ENTRY_POINT_GROUPS if f'"{group}"' not in source] == []
    shipped = {path.stem for path in Path(import_module("kettle_bridge.transforms").__file__).parent.glob("*.ktr")}
    assert shipped >= {"cleanse", "fullname", "generic_normalizer", "normalizer"}
