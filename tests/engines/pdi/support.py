"""Steps and helpers for the tests of the PDI engine."""

import os
import time
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import pyarrow as pa

from kettle_bridge import Transformation
from kettle_bridge.documents.install import find_java
from kettle_bridge.engines.pdi.jvm import Jvm, py4j_jar
from tests.support.java import BRIEF_JVM
from tests.support.ktr import Ktr, step

NUMBERS = pa.table({"n": range(10)})


def plain_jvm(scratch, *options):
    """A JVM without PDI. Spark has a Janino too."""
    janino = [
        jar
        for pattern in ("janino-*.jar", "commons-compiler-*.jar")
        for jar in Path(find_spec("pyspark").origin).with_name("jars").glob(pattern)
    ]
    Path(scratch).mkdir()
    return Jvm([find_java(), *BRIEF_JVM.split(), *options], [*janino, py4j_jar()], Path(scratch), os.environ)


def ends_soon(pid):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
        status = Path(f"/proc/{pid}/status")
        if status.exists() and "zombie" in status.read_text():
            return True
        time.sleep(0.05)
    return False


def load(ktr, folder, **options):
    return Transformation.load(ktr.write(folder / "test.ktr"), **{"engine": "pdi", "timezone": "UTC", **options})


def java_step(body, name="Java", **fields):
    """A User Defined Java Class. `body` runs for each `row`, which has room for the added `fields`."""
    source = (
        "long seen = 0L;\n"
        "public boolean processRow(StepMetaInterface smi, StepDataInterface sdi) throws KettleException {\n"
        "  Object[] row = getRow();\n"
        "  if (row == null) { setOutputDone(); return false; }\n"
        "  seen++;\n"
        "  row = createOutputRow(row, data.outputRowMeta.size());\n"
        f"  {body}\n"
        "  return true;\n"
        "}"
    )
    definition = {"class_type": "TRANSFORM_CLASS", "class_name": "Processor", "class_source": source}
    added = [
        {"field_name": field, "field_type": kind, "field_length": -1, "field_precision": -1}
        for field, kind in fields.items()
    ]
    options = {"definitions": {"definition": definition}, "fields": {"field": added}, "clear_result_fields": False}
    return step("UserDefinedJavaClass", name, **options)


PUT = "putRow(data.outputRowMeta, row);"


def text_step(expression, name="Java"):
    """Adds the field `text`."""
    return java_step(f'get(Fields.Out, "text").setValue(row, {expression}); {PUT}', name, text="String")


def mapping_step(filename, name="Sub"):
    way = {"mapping": {"main_path": True}}
    mappings = {"input": way, "output": way, "parameters": {"inherit_all_vars": True}}
    return step("Mapping", name, specification_method="filename", filename=filename, mappings=mappings)


def sub_transformation(*steps):
    steps = [step("MappingInput", "In"), *steps, step("MappingOutput", "Out")]
    return Ktr(steps, [(before["name"], after["name"]) for before, after in pairwise(steps)])
