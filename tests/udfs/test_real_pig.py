"""The printed Pig Latin, run as it is in real Pig."""

from base64 import b64encode
from dataclasses import replace
from importlib.util import find_spec

import pyarrow as pa
import pytest

from tests.support.ktr import chain, injector
from tests.support.oracle import HAS_PDI
from tests.support.steps import filter_above, sequence
from tests.udfs import cases
from tests.udfs.cases import AWKWARD_BYTES, AWKWARD_TEXTS, PLAIN_TEXTS, Case, awkward_table, rows_of, unchanged
from tests.udfs.pig_storage import load, pig_schema, store
from tests.udfs.support import FULLNAME, ROOT, check_success, run_example, run_host

pytestmark = pytest.mark.server

VALUES = {name: column for name, column in cases.VALUES.items() if name != "day"}
UDF = ("--udf", "built_udf.py")
ON_PDI = {"java_streamed": cases.java_case(), "java_called": cases.java_case(*UDF)}


def awkward(texts, blobs, *options, **more):
    table = awkward_table(text=(pa.string(), texts), blob=(pa.binary(), blobs), **VALUES, tail=(pa.binary(), blobs))
    return unchanged(table, pig_schema(table), *options, **more)


def pig_cases(folder):
    common = cases.common_cases(folder)
    udf_texts = [*PLAIN_TEXTS, "", "a\tb", "a\nb", "a|", "|"]
    keywords = injector(**{"first name": "String", "group": "Integer"})
    lossless = awkward(AWKWARD_TEXTS, AWKWARD_BYTES, "--lossless")
    lossless.expected = [
        [b64encode(value).decode() if isinstance(value, bytes) else value for value in row]
        for row in rows_of(lossless.sent)
    ]
    return common | {
        "default": awkward(PLAIN_TEXTS, [b"test", b"\xff\x00"], built=False),
        "lossless": lossless,
        "names": Case(
            chain(sequence(), input=keywords),
            pa.table({"first_name": ["b", "c", "a"], "group_": [2, 3, 1]}),
            [("b", 2, 1), ("c", 3, 2), ("a", 1, 3)],
            built=False,
        ),
        "udf_one": replace(common["fullname"], options=["--udf", "one_udf.py"]),
        "udf_tuple": awkward(udf_texts, [b"", b"\xff\t\x00"], "--udf", "tuple_udf.py"),
        "udf_bag": Case(
            chain(filter_above("n", 1), input=injector(k="String", n="Integer")),
            cases.SALES[:4],
            rows_of(cases.SALES[2:4]),
            ["--udf", "bag_udf.py"],
        ),
    }


NAMES = ["fullname", "keyed", "whole", "lookup", "lookup_shipped", "default", "lossless", "names"]
NAMES += ["udf_one", "udf_tuple", "udf_bag", "unique", "cached", "unpacked"]


def statements(name, case, root):
    folder = root / name
    (folder / "in").mkdir(parents=True)
    pieces = [case.sent[30:], case.sent[:30]] if case.spans_rows else [case.sent]
    for at, piece in enumerate(pieces):
        store(piece, folder / "in" / str(at))
    source = f"{name}_in = LOAD '{folder}/in' USING BinStorage() AS ({pig_schema(case.sent)});\n"
    script = case.script("pig", folder, f"--from={name}_in", f"--into={name}_out")
    return f"{source}{script}STORE {name}_out INTO '{folder}/out' USING BinStorage();\nexec;\n"


def run(named_cases, root, more=""):
    settings = "SET pig.noSplitCombination true;\nSET default_parallel 3;\n"
    scripts = {name: statements(name, case, root) for name, case in named_cases.items()}
    last = scripts.pop("unpacked", "")  # In local mode, every later job would unpack its archive again.
    return run_host("pig", settings + "".join(scripts.values()) + more + last, root)


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    root = tmp_path_factory.mktemp("pig")
    named_cases = pig_cases(root)
    (root / "nested.txt").write_text("(1,2.5)\t{(1),(2)}\t[a#b]\n\t{}\t\n")
    nested = "t:(a:int, b:double), b:{(n:long)}"
    (root / "nested").mkdir()
    more = f"""
        SET pig.streaming.udf.python.command 'python';
        REGISTER '{find_spec("kettle_bridge.udfs.pig_udf").origin}' USING streaming_python;
        plain = FOREACH fullname_in GENERATE RunKettleTrans('{FULLNAME}', firstname, lastname);
        STORE plain INTO '{root}/plain' USING BinStorage();
        exec;
        source = LOAD '{root}/nested.txt' AS ({nested});
        {unchanged(None, nested).script("pig", root / "nested")}
        STORE result INTO '{root}/nested/out' USING BinStorage();
        exec;
    """
    done = run(named_cases | ON_PDI if HAS_PDI else named_cases, root, more)
    check_success(done)
    return root, named_cases


@pytest.mark.parametrize("name", NAMES)
def test_the_printed_script_gives_the_right_rows(ran, name):
    root, named_cases = ran
    assert set(named_cases) == set(NAMES)
    named_cases[name].check(load(root / name / "out"))


def test_sort_then_unique_uses_several_reducers(ran):
    assert sum(bool(part.stat().st_size) for part in ran[0].glob("unique/out/part-*")) > 1


def test_the_packaged_udf_runs_any_file(ran):
    root, named_cases = ran
    named_cases["fullname"].check(load(root / "plain"))


def test_tuples_and_bags_of_numbers_pass_through(ran):
    assert load(ran[0] / "nested" / "out") == [((1, 2.5), [(1,), (2,)]), (None, [])]


@pytest.mark.parametrize(
    ("options", "text", "message"),
    [((), "a\tb", "should have 1 fields"), (UDF, "a|-_", "step 'OUTPUT': field 's': the value 'a|-_' holds")],
)
def test_a_failure_fails_the_job_and_reaches_the_user(tmp_path, options, text, message):
    done = run({"bad": unchanged(pa.table({"s": [text]}), "s:chararray", *options)}, tmp_path)
    assert done.returncode != 0
    assert message in done.stderr + done.stdout


def test_the_example():
    printed = run_example("pig", ["-p", f"ROOT={ROOT}", "examples/pig_fullname.pig"])
    assert printed.count("(FSJ-FIRSTNAME jwcdf-name)") == 2


@pytest.mark.pdi
@pytest.mark.parametrize("name", ON_PDI)
def test_a_java_class_runs_on_pdi(ran, name):
    ON_PDI[name].check(load(ran[0] / name / "out"))
