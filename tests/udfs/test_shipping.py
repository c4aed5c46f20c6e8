"""The scripts that are printed, and the archives that are built."""

import os
import pickle
import shutil
import subprocess
import zipfile

import pytest

from tests.engines.pdi.support import mapping_step, sub_transformation
from tests.support.ktr import chain, injector, step
from tests.support.queries import lookup
from tests.support.steps import change_type, constant, sequence
from tests.udfs.support import FULLNAME, bare_python, error_of, message_of, output_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    return bare_python(tmp_path_factory.mktemp("worker"))


def run_archive(python, archive, rows, *options, **environment):
    return subprocess.run([python, archive, *options], input=rows, capture_output=True, env=environment, cwd="/")


def test_the_pig_latin_for_fullname():
    assert output_of("pig", FULLNAME, "--script", "--timezone=UTC", "--from=people").decode().splitlines() == [
        f"DEFINE result_filter `env kettle-pig fullname.ktr --timezone=UTC` SHIP('{FULLNAME}');",
        "result_sent = FOREACH people GENERATE firstname, lastname;",
        "result = STREAM result_sent THROUGH result_filter AS (fullname:chararray);",
    ]


def test_the_hiveql_for_fullname():
    assert output_of("hive", FULLNAME, "--script", env=os.environ | {"TZ": "Asia/Tokyo"}).decode().splitlines() == [
        f"ADD FILE {FULLNAME};",
        "SELECT TRANSFORM (`firstname`, `lastname`)",
        "  USING 'kettle-hive fullname.ktr --timezone=Asia/Tokyo'",
        "  AS (`fullname` string)",
        "FROM source;",
    ]


@pytest.mark.parametrize(("host", "parameter"), [("pig", "P=`id`"), ("hive", "P=it's"), ("hive", "PASSWORD=hunter2")])
def test_a_value_that_a_script_cannot_hold_is_left_to_an_archive(tmp_path, host, parameter):
    path = chain(input=injector(s="String"), parameters={"P": "", "PASSWORD": ""}).write(tmp_path / "x.ktr")
    message = error_of(host, path, "--script", "-p", parameter)
    assert "--build" in message and "hunter2" not in message


def test_a_script_shows_no_password_of_a_connection(tmp_path):
    path = chain(lookup([("n", "=", "n")], [("s", "s", "String")]), input=injector(n="Integer")).write(
        tmp_path / "x.ktr"
    )
    (tmp_path / "t.csv").write_text("n,s\n1,a\n")
    options = (f"--table=t={tmp_path}/t.csv", "--connection=db=postgresql://etl:hunter2@127.0.0.1:1/dwh")
    message = error_of("hive", path, "--script", *options)
    assert "--build" in message and "hunter2" not in message


def test_a_script_passes_on_its_options_and_ships_the_files_of_tables(tmp_path):
    path = chain(lookup([("n", "=", "n")], [("s", "s", "String")], name="Find"), input=injector(n="Integer")).write(
        tmp_path / "x.ktr"
    )
    (tmp_path / "t.csv").write_text("n,s\n1,a\n")
    options = ("--output-step=Find", f"--table=t={tmp_path}/t.csv", "--timezone=UTC")
    script = output_of("hive", path, "--script", *options).decode()
    assert f"ADD FILE {tmp_path}/t.csv;" in script
    assert "'kettle-hive x.ktr --output-step=Find --table=t=t.csv --timezone=UTC'" in script


def test_field_names_stay_names(tmp_path):
    path = chain(input=injector(**{"a`; DROP TABLE t": "String", "a__ drop table t": "String"})).write(
        tmp_path / "x.ktr"
    )
    assert b"AS (`a__ DROP TABLE t` string, `a__ drop table t_1` string)" in output_of("hive", path, "--script")


def test_a_script_ships_sub_transformations(tmp_path):
    inner = sub_transformation(constant(made="x")).write(tmp_path / "inner.ktr")
    outer = chain(mapping_step("${Internal.Entry.Current.Directory}/inner.ktr"), input=injector(s="String"))
    assert f"ADD FILE {inner};" in output_of("hive", outer.write(tmp_path / "outer.ktr"), "--script").decode()


def test_an_archive_keeps_the_settings_and_files_of_the_machine_that_built_it(tmp_path, worker):
    home = tmp_path / "home"
    (home / ".kettle").mkdir(parents=True)
    (home / ".kettle" / "kettle.properties").write_text("SITE=north\n")
    sub_transformation(change_type("t", "String", conversion_mask="MMMM HH")).write(home / "inner.ktr")
    variables = step("GetVariable", fields={"field": {"name": "v", "variable": "${SITE} ${P}", "type": "String"}})
    inner = mapping_step("${Internal.Entry.Current.Directory}/inner.ktr")
    path = chain(inner, variables, input=injector(t="Date"), parameters={"P": ""}).write(home / "x.ktr")
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TZ": "Asia/Tokyo"}
    output_of("pig", path, "-p", "P=it's", "--locale=de_DE", "--build", tmp_path / "x.pyz", env=environment)
    shutil.rmtree(home)
    done = run_archive(worker, tmp_path / "x.pyz", b"2020-03-01T00:00:00.000Z\n", TZ="UTC")
    assert done.stdout.decode() == "März 09\tnorth it's\n", done.stderr


def test_an_archive_refuses_rows_that_are_not_grouped(tmp_path, worker):
    path = chain(sequence(), input=injector(s="String")).write(tmp_path / "x.ktr")
    assert b"'python3 x.pyz --grouped'" in output_of("hive", path, "--build", tmp_path / "x.pyz")
    assert "all rows must" in message_of(run_archive(worker, tmp_path / "x.pyz", b"a\n"))
    assert run_archive(worker, tmp_path / "x.pyz", b"a\n", "--grouped").stdout == b"a\t1\n"


def test_a_missing_library_is_named_or_can_be_bundled(tmp_path, worker):
    script = {"jsScript_type": 0, "jsScript_name": "main", "jsScript_script": "var twice = s + s;"}
    added = {"name": "twice", "rename": "twice", "type": "String"}
    javascript = step("ScriptValueMod", compatible=False, jsScripts={"jsScript": script}, fields={"field": added})
    path = chain(javascript, input=injector(s="String")).write(tmp_path / "x.ktr")
    output_of("pig", path, "--build", tmp_path / "small.pyz")
    assert "lacks quickjs-ng" in message_of(run_archive(worker, tmp_path / "small.pyz", b"a\n"))
    output_of("pig", path, "--build", tmp_path / "whole.pyz", "--bundle-libraries")
    (tmp_path / "scratch").mkdir()
    python = bare_python(tmp_path / "empty", libraries=())
    done = run_archive(python, tmp_path / "whole.pyz", b"a\n", TMPDIR=str(tmp_path / "scratch"))
    assert done.stdout == b"a\taa\n", done.stderr
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize(
    ("host", "options", "expected"),
    [
        ("pig", ["--hdfs=/apps/k/"], "`env python3 x.pyz` CACHE('hdfs:///apps/k/x.pyz#x.pyz');"),
        ("hive", ["--hdfs=hdfs://nn:8020/apps/v2.pyz"], "ADD FILE hdfs://nn:8020/apps/v2.pyz;"),
    ],
)
def test_the_script_names_the_place_on_hdfs(tmp_path, host, options, expected):
    script = output_of(host, FULLNAME, "--build", tmp_path / "x.pyz", *options).decode()
    assert expected in script and script.startswith(f"-- First: hdfs dfs -put -f {tmp_path}/x.pyz hdfs://")


@pytest.mark.parametrize("location", ["apps/x", "hdfs:///a b", "hdfs:///a';DROP", "hdfs://me:hunter2@nn/a", "/a/x.pyz"])
def test_a_place_that_cannot_serve_is_refused(tmp_path, location):
    message = error_of("hive", FULLNAME, "--build", tmp_path / "x.pyz", "--bundle-libraries", "--hdfs", location)
    assert "--hdfs" in message and "hunter2" not in message and not list(tmp_path.iterdir())


def test_a_script_spells_out_what_java_options_decided():
    options = {"PENTAHO_DI_JAVA_OPTIONS": "-Xmx1g -Duser.language=de -DREGION=north"}
    script = output_of("hive", FULLNAME, "--script", env=os.environ | options).decode()
    assert "--locale=de" in script and "--java-option=-DREGION=north" in script
    options = {"PENTAHO_DI_JAVA_OPTIONS": "-DDB_PASS=hunter2"}
    assert "hunter2" not in error_of("hive", FULLNAME, "--script", env=os.environ | options)


@pytest.mark.parametrize("engine", ["arrow", pytest.param("pdi", marks=pytest.mark.pdi)])
def test_an_archive_names_no_class_that_moves_between_pythons(tmp_path, engine):
    sub_transformation(constant(made="x")).write(tmp_path / "inner.ktr")
    outer = chain(mapping_step("${Internal.Entry.Current.Directory}/inner.ktr"), input=injector(s="String"))
    output_of("pig", outer.write(tmp_path / "x.ktr"), "--engine", engine, "--build", tmp_path / "x.pyz")
    modules = set()

    class Listing(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module.partition(".")[0])
            return super().find_class(module, name)

    with zipfile.ZipFile(tmp_path / "x.pyz") as archive:
        Listing(archive.open("payload.pickle")).load()
    assert {"kettle_bridge"} <= modules <= {"kettle_bridge", "pyarrow", "builtins", "decimal", "functools"}


def test_a_udf_refuses_a_transformation_that_spans_rows(tmp_path):
    path = chain(sequence(), input=injector(s="String")).write(tmp_path / "x.ktr")
    assert "use STREAM" in error_of("pig", path, "--udf", tmp_path / "x_udf.py")
    assert not (tmp_path / "x_udf.py").exists()
