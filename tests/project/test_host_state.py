"""Using the library changes nothing that belongs to the whole process."""

import subprocess
import sys

from tests.steps.expression_samples import computing
from tests.steps.javascript_samples import javascript
from tests.support.ktr import Ktr, step
from tests.udfs.support import FULLNAME

PROGRAM = """
import csv, decimal, locale, logging, os, signal, sys, threading, time, warnings
import numpy, pyarrow as pa, pyarrow.compute

def state():
    root, context = logging.getLogger(), decimal.getcontext()
    return {
        "csv": csv.field_size_limit(),
        "decimal": (context.prec, context.rounding),
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "imports": (list(sys.path), [each for each in sys.meta_path if "kettle" in repr(each)]),
        "limits": (sys.getrecursionlimit(), sys.getswitchinterval(), threading.stack_size()),
        "locale": (locale.setlocale(locale.LC_ALL), time.tzname),
        "logging": (root.level, list(root.handlers), logging.getLogger("sqlglot").level),
        "numpy": numpy.geterr(),
        "signals": [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGPIPE)],
        "threads": (pa.cpu_count(), pa.io_thread_count()),
        "warnings": [each for each in warnings.filters if each[1] is None and each[2] is Warning],
    }

before = state()
from kettle_bridge import Transformation, execute
from kettle_bridge.lineage import Lineage
from kettle_bridge.cli.tables import open_table
from kettle_bridge.udfs import pig_udf

execute("whole.ktr", engine="arrow", locale="de_DE", timezone="Asia/Tokyo")
for name in ("script.ktr", "formula.ktr"):
    loaded = Transformation.load(name, engine="arrow")
    loaded.run(open_table("in.csv", loaded.request, "INPUT").read_all())
Lineage.analyze(["."])
print([name for name, value in state().items() if value != before[name]])
"""


def test_running_and_lineage_leave_the_process_as_it_was(tmp_path):
    (tmp_path / "in.csv").write_text("s\na\n")
    javascript("var v = s + 1;", {"v": "String"}).write(tmp_path / "script.ktr")
    computing("Formula", [("LEN([s]) / 3", "BigNumber")]).write(tmp_path / "formula.ktr")
    fields = {"field": {"name": "s", "type": "String"}}
    reader = step("CsvInput", "In", filename="in.csv", separator=",", header=True, buffer_size=50000, fields=fields)
    Ktr([reader, step("Dummy", "Out")], [("In", "Out")]).write(tmp_path / "whole.ktr")
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


def test_a_run_imports_only_the_steps_that_it_uses():
    program = (
        "import sys, pyarrow as pa; from kettle_bridge import Transformation;"
        "Transformation.load(sys.argv[1]).run(pa.table({'firstname': ['a'], 'lastname': ['b']}));"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program, FULLNAME], text=True).split()
    assert "kettle_bridge.steps.transform.calculator" in modules
    assert "kettle_bridge.steps.output.table_output" not in modules
