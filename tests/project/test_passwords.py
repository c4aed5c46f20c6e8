"""Generated passwords, given in each way and provoked into each output, appear in none."""

import logging
import random
import re
import socket
import traceback
from contextlib import suppress
from urllib.parse import quote

import pyarrow as pa
import pytest

from kettle_bridge import KettleBridgeError, Transformation, execute
from kettle_bridge.cli.main import main
from kettle_bridge.udfs import hive
from tests.engines.pdi.support import mapping_step
from tests.steps.javascript_samples import javascript
from tests.support.ktr import chain, injector, step
from tests.support.steps import change_type

SEED = 933910847463829827159347601486730416058
SIGNS = ["/", "@", ":", "\\", "'", '"', "&", "<", "#", "?", "%", "=", "é", "日", "!", "//", "+", ",", ")"]


def generated(seed):
    """Three marks with awkward signs between them. However it is escaped or cut, a leak shows a mark."""
    chance = random.Random(seed)
    marks = ["".join(chance.choices("QXZJ", k=2) + chance.choices("qxzj0123456789", k=4)) for _ in range(3)]
    signs = ["".join(chance.choices(SIGNS, k=2)) for _ in range(2)]
    return f"{marks[0]}{signs[0]}{marks[1]}{signs[1]}{marks[2]}"


def assert_hidden(secret, text):
    for mark in re.findall(r"[QXZJ]{2}\w\w", secret):
        assert mark not in text, text[max(0, text.find(mark) - 300) :][:400]


def encrypted(secret):
    return f"Encrypted {SEED ^ int.from_bytes(secret.encode(), 'big', signed=True):x}"


@pytest.fixture(scope="module")
def address():
    """Ours, with nothing listening."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unused.getsockname()[1]}"


def ways_to_give(secret, address):
    """A variable's name and value."""
    yield "PG_PASS", secret
    yield "DB_URL", f"postgresql://etl:{secret}@{address}/dwh"
    yield "DB_URL", f"postgresql://etl:{quote(secret, safe='')}@{address}/dwh"
    yield "DSN", f"jdbc:mysql://{address}/dwh?user=etl&password={quote(secret, safe='')}&ssl=true"
    yield "TARGET", f"jdbc:oracle:thin:etl/{secret}@{address}:dwh"


def ways_to_show(name):
    """Transformations that put the variable into a message, also where it is cut."""
    used, fields = f"${{{name}}}", injector(s="String")
    for padding in (0, 72, 192):
        value = step(
            "GetVariable", fields={"field": {"name": "v", "variable": " x" * (padding // 2) + used, "type": "String"}}
        )
        yield chain(value, change_type("v", "Integer"), input=fields)
    logged = step("WriteToLog", loglevel="log_level_basic", logmessage=used, fields={"field": {"name": "v"}})
    yield chain(value, logged, step("Abort", message=used, row_threshold=0), input=fields)
    script = f"var v = getVariable('{name}', ''); writeToLog('b', JSON.stringify(v)); throw Array(990).join(' ') + v;"
    yield javascript(script, input=fields)
    yield chain(step("RegexEval", matcher="s", resultfieldname="r", script=f"({used}", usevar=True), input=fields)


def all_outputs(path, options, capfd, caplog):
    folder = path.parent
    (folder / "in.csv").write_text("s\na\n")
    commands = [
        ["run", path, "--input", folder / "in.csv", "--engine=arrow", "--profile", folder / "profile.json"],
        ["check", path],
        ["check", path, "--format=json"],
        ["check", folder, "--format=json"],
    ]
    variables = [option for option in options if option.startswith("--variable")]
    caplog.clear()
    with caplog.at_level(logging.DEBUG, "kettle_bridge"):
        for command in commands:
            with suppress(SystemExit):  # An option that a command lacks is repeated in its message.
                main([*map(str, command), *options])
        for format in ("json", "openlineage", "graphml"):
            main(["lineage", str(path), "--format", format, *variables])
    profile = folder / "profile.json"
    return "".join([*capfd.readouterr(), caplog.text, profile.read_text() if profile.exists() else ""])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.slow
def test_a_variable(tmp_path, capfd, caplog, address, seed):
    secret = generated(seed)
    name, value = list(ways_to_give(secret, address))[seed % 5]
    option = f"--java-option=-D{name}={value}" if seed % 3 == 2 else f"--variable={name}={value}"
    texts = [all_outputs(ktr.write(tmp_path / "x.ktr"), [option], capfd, caplog) for ktr in ways_to_show(name)]
    assert_hidden(secret, "".join(texts))
    assert sum("***" in text for text in texts) >= 3


@pytest.mark.parametrize("seed", range(6))
def test_one_written_in_the_file(tmp_path, capfd, caplog, address, seed):
    secret, (host, port) = generated(100 + seed), address.split(":")
    stored = encrypted(secret) if seed % 2 else secret
    connection = {"name": "db", "type": "POSTGRESQL", "server": host, "port": port, "database": "dwh"}
    connection |= {"access": "Native", "username": "etl", "password": stored}
    query = step("ExecSQL", connection="db", sql=f"SELECT 1 -- {secret}", execute_each_row=True)
    remote = mapping_step(f"sftp://etl:{secret}@{address}/x.ktr")
    given = f"--connection=db=postgresql://etl:{quote(secret, safe='')}@{address}/dwh"
    for each, connections, options in ((query, [connection], []), (remote, [], []), (query, [], [given])):
        if options:
            each = {**query, "sql": "SELECT 1"}
        ktr = chain(each, input=injector(s="String"), connections=connections)
        text = all_outputs(ktr.write(tmp_path / "x.ktr"), options, capfd, caplog)
        assert "error: " in text
        assert_hidden(secret, text)
        assert encrypted(secret)[-12:] not in text


@pytest.mark.parametrize("seed", range(6))
def test_what_is_passed_as_a_path(capfd, address, seed):
    secret = generated(200 + seed)
    xml = chain(connections=[{"name": "db", "password": secret}]).xml()
    for path in (f"sftp://etl:{secret}@{address}/x.ktr", xml, xml.replace("\n", "")):
        for load in (Transformation.load, execute):
            try:
                load(path)
            except KettleBridgeError as error:
                assert_hidden(secret, "".join(traceback.format_exception(error)))
        for command in ("run", "check", "lineage"):
            main([command, path])
        assert_hidden(secret, "".join(capfd.readouterr()))


def test_a_printed_script_and_the_objects_own_text(tmp_path, capfd, address, monkeypatch):
    monkeypatch.setattr("kettle_bridge.udfs.filters.command.set_up_process", lambda: None)
    secret, path = generated(300), chain(input=injector(s="String")).write(tmp_path / "x.ktr")
    for name, value in ways_to_give(secret, address):
        assert hive.main([str(path), "--script", f"--variable={name}={value}"]) == 1
        loaded = Transformation.load(path, variables={name: value, "KETTLE_DB_PASSWORD": secret})
        assert_hidden(secret, "".join([*capfd.readouterr(), repr(loaded), repr(loaded.request)]))


@pytest.mark.pdi
@pytest.mark.parametrize("seed", range(2))
def test_pdis_errors_and_log(tmp_path, caplog, address, seed):
    secret = generated(400 + seed)
    url = (
        f"jdbc:none://{address}/dwh?password={quote(secret, safe='')}"
        if seed
        else f"jdbc:none://etl:{secret}@{address}"
    )
    attributes = [
        {"code": "CUSTOM_URL", "attribute": url},
        {"code": "CUSTOM_DRIVER_CLASS", "attribute": "org.h2.Driver"},
    ]
    connection = {"name": "db", "type": "GENERIC", "access": "Native", "attributes": {"attribute": attributes}}
    ktr = chain(step("ExecSQL", connection="db", sql="SELECT 1", execute_each_row=True), connections=[connection])
    with caplog.at_level(logging.DEBUG, "kettle_bridge"), pytest.raises(KettleBridgeError, match="jdbc:none") as caught:
        Transformation.load(ktr.write(tmp_path / "x.ktr"), engine="pdi").run(pa.table({"s": ["a"]}))
    assert_hidden(secret, "".join(traceback.format_exception(caught.value)) + caplog.text)
