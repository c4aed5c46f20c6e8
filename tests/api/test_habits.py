"""What people try first, without reading the manual."""

import io
import subprocess
import sys
import zipfile
from datetime import datetime
from decimal import Decimal
from importlib import metadata
from importlib.resources import files
from xml.etree import ElementTree

import duckdb
import polars as pl
import pyarrow as pa
import pytest

from kettle_bridge import KettleBridgeError, Transformation
from tests.support.ktr import Ktr, chain, step

FULLNAME = files("kettle_bridge.transforms") / "fullname.ktr"
NAMES = pa.table({"firstname": ["ada"], "lastname": ["Lovelace"]})
SVG = "{http://www.w3.org/2000/svg}"


class OnlyAStream:
    def __arrow_c_stream__(self, requested_schema=None):
        return NAMES.__arrow_c_stream__(requested_schema)


def greeting(name="GetVariable"):
    return step("GetVariable", name, fields={"field": [{"name": "who", "type": "String", "variable": "${WHO}"}]})


@pytest.mark.parametrize(
    "make", [NAMES.to_reader, OnlyAStream, lambda: NAMES.to_batches()[0], lambda: duckdb.from_arrow(NAMES)]
)
def test_any_arrow_stream_is_taken(make):
    loaded = Transformation.load(FULLNAME)
    assert loaded.run(make()) == pa.table({"fullname": ["ADA Lovelace"]})
    assert [batch.to_pylist() for batch in loaded.run_batches(make())] == [[{"fullname": "ADA Lovelace"}]]


@pytest.mark.parametrize("lazy", [False, True])
def test_polars_in_gives_polars_out(tmp_path, lazy):
    columns = {"s": ["a", None], "n": [1, None], "d": [datetime(2024, 2, 29), None], "b": [Decimal("1.50"), None]}
    frame = pl.DataFrame(columns | {"list": [["x"], []], "bytes": [b"x", None]})
    loaded = Transformation.load(chain(greeting()).write(tmp_path / "x.ktr"), variables={"WHO": "me"})
    assert loaded.run(frame.lazy() if lazy else frame).equals(frame.with_columns(who=pl.lit("me")))


def test_parameters_for_one_call(tmp_path):
    path = chain(greeting(), parameters={"WHO": "default"}).write(tmp_path / "x.ktr")
    loaded = Transformation.load(path, parameters={"WHO": "loaded"})
    path.unlink()
    calls = [{"WHO": 7}, None, {"WHO": ""}]
    assert [loaded.run(NAMES, parameters=each)["who"][0].as_py() for each in calls] == ["7", "loaded", "default"]
    assert next(loaded.run_batches(NAMES, parameters={"WHO": "b"}))["who"].to_pylist() == ["b"]
    with pytest.raises(KettleBridgeError, match="declares no parameter 'HOW'"):
        loaded.run(NAMES, parameters={"HOW": 1})


@pytest.fixture
def caller(tmp_path):
    """A transformation whose Mapping lies beside it."""
    folder = tmp_path / "etl"
    folder.mkdir()
    inner = [step("MappingInput", "In"), greeting("Grüße"), step("MappingOutput", "Out")]
    Ktr(inner, [("In", "Grüße"), ("Grüße", "Out")]).write(folder / "sub.ktr")
    ends = {"mapping": {"main_path": True}}
    mappings = {"input": ends, "output": ends, "parameters": {"inherit_all_vars": True}}
    call = step("SimpleMapping", "Größe", filename="${Internal.Entry.Current.Directory}/sub.ktr", mappings=mappings)
    return chain(call).write(folder / "main.ktr")


def in_a_zip(path):
    with zipfile.ZipFile(archive := path.parents[1] / "etl.zip", "w") as files:
        for each in path.parent.iterdir():
            files.write(each, f"etl/{each.name}")
            each.unlink()
    return f"zip:{archive.as_uri()}!/etl/main.ktr"


@pytest.mark.parametrize(
    "arguments",
    [
        lambda path: {"path": path.read_bytes(), "location": path},
        lambda path: {"path": io.StringIO(path.read_text("utf-8").replace("UTF-8", "ISO-8859-1")), "location": path},
        lambda path: {"path": path.open("rb")},
        lambda path: {"path": path.as_uri()},
        lambda path: {"path": in_a_zip(path)},
        lambda path: {"path": path.read_bytes(), "location": in_a_zip(path)},
    ],
    ids=["bytes", "text", "file", "file URI", "zip URI", "bytes at a URI"],
)
def test_a_file_is_loaded_from_anywhere_with_its_sub_transformations(caller, arguments):
    loaded = Transformation.load(**arguments(caller), variables={"WHO": "me"}, engine="arrow")
    assert "Größe" in loaded.request.document.steps
    assert loaded.run(NAMES)["who"].to_pylist() == ["me"]


def test_a_missing_uri_is_named(tmp_path):
    with pytest.raises(KettleBridgeError, match=r"nothing\.zip.* does not exist"):
        Transformation.load(f"zip:{tmp_path.as_uri()}/nothing.zip!/x.ktr")


def test_the_only_possible_ends_need_no_name(tmp_path):
    steps = [step("TableInput", "Query"), greeting("Greet"), step("TableOutput", "Load")]
    path = Ktr(steps, [("Query", "Greet"), ("Greet", "Load")]).write(tmp_path / "x.ktr")
    assert Transformation.load(path, variables={"WHO": "me"}).run(NAMES)["who"].to_pylist() == ["me"]
    Ktr([*steps, step("Dummy", "Other")], [("Query", "Greet"), ("Greet", "Load"), ("Greet", "Other")]).write(path)
    with pytest.raises(KettleBridgeError, match="likely steps: 'Load', 'Other'"):
        Transformation.load(path)


def test_a_notebook_shows_the_steps_where_spoon_has_them(tmp_path):
    ktr = chain(greeting("<b>&"), step("SomePlugin"))
    ktr.steps.append(step("Dummy", "Spare"))
    for at, each in enumerate(ktr.steps):
        each["GUI"] = {"xloc": 100 * at, "yloc": 48}
    picture = ElementTree.fromstring(Transformation.load(ktr.write(tmp_path / "x.ktr"))._repr_svg_())
    assert [(g.get("transform"), *(text.text for text in g.iter(f"{SVG}text"))) for g in picture.iter(f"{SVG}g")] == [
        ("translate(0 48)", "INPUT", "your rows"),
        ("translate(100 48)", "<b>&", "PDI"),
        ("translate(200 48)", "SomePlugin", "needs PDI"),
        ("translate(300 48)", "OUTPUT", "result"),
        ("translate(400 48)", "Spare", "does not run"),
    ]
    assert len(picture.findall(f"{SVG}path")) == 3


@pytest.mark.parametrize(("size", "count"), [("512MB", 2**29), ("1.5 GiB", 3 * 2**29), ("4g", 2**32), (2**21, 2**21)])
def test_spellings_of_the_memory_limit(size, count):
    assert Transformation.load(FULLNAME, memory_limit=size).request.settings.memory_limit == count


@pytest.mark.parametrize("size", ["lots", 512, "-1GB"])
def test_a_memory_limit_that_cannot_be_meant(size):
    with pytest.raises(KettleBridgeError, match="at least a megabyte"):
        Transformation.load(FULLNAME, memory_limit=size)


def test_version():
    printed = subprocess.check_output([sys.executable, "-m", "kettle_bridge", "--version"], text=True)
    assert printed == f"kettle-bridge {metadata.version('kettle-bridge')}\n"
