"""Scripts behave as the Rhino of the user's PDI does. Both versions are checked against their real jars."""

import json
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest

from kettle_bridge import KettleBridgeError, Transformation, UnsupportedError, execute
from kettle_bridge.cli.main import main
from kettle_bridge.documents.install import find_install
from kettle_bridge.jdk.environment import RHINO_VERSIONS
from tests.languages.rhino_samples import EXPRESSIONS
from tests.runtimes import jars
from tests.steps import javascript_samples as samples
from tests.steps.javascript_samples import ROWS, attempts, javascript
from tests.support.java import BRIEF_JVM
from tests.support.ktr import step, with_error_hop
from tests.support.oracle import HAS_PDI

ONE_ROW = pa.table({"k": [1]})
IS_LATER = "'' + !isNaN(Date.parse('2024-02-01'))"


def on_rhino(version, folder, locale, timezone):
    body = "".join(f"try {{ r.push('' + ({text})); }} catch (e) {{ r.push('fails'); }}\n" for text in EXPRESSIONS)
    (folder / "all.js").write_text(f"var r = [];\n{body}print(JSON.stringify(r));")
    language, country = locale.split("_")
    properties = {"user.language": language, "user.country": country, "user.timezone": timezone}
    properties |= {"java.locale.providers": "COMPAT,SPI", "file.encoding": "UTF-8"}
    java = ["java", *BRIEF_JVM.split(), *(f"-D{name}={value}" for name, value in properties.items())]
    shell = ["-cp", jars(f"rhino-{version}"), "org.mozilla.javascript.tools.shell.Main", "-version", "0"]
    return json.loads(subprocess.check_output([*java, *shell, folder / "all.js"]))


def on_arrow(folder, expressions, **options):
    """None for an expression that is refused."""
    try:
        loaded = Transformation.load(attempts(expressions).write(folder / "test.ktr"), engine="arrow", **options)
        return [value or "" for value in loaded.run(ONE_ROW).to_pylist()[0].values()][1:]
    except UnsupportedError:
        if len(expressions) == 1:
            return [None]
        half = len(expressions) // 2
        return on_arrow(folder, expressions[:half], **options) + on_arrow(folder, expressions[half:], **options)


@pytest.mark.server
@pytest.mark.parametrize("version", RHINO_VERSIONS)
@pytest.mark.parametrize(("locale", "timezone"), [("en_US", "America/New_York"), ("pt_BR", "UTC"), ("tr_TR", "UTC")])
def test_the_language_is_the_real_rhinos(tmp_path, version, locale, timezone):
    real = on_rhino(version, tmp_path, locale, timezone)
    ours = on_arrow(tmp_path, EXPRESSIONS, rhino=version, locale=locale, timezone=timezone)
    compared = list(zip(EXPRESSIONS, ours, real, strict=True))
    assert [each for each in compared if each[1] not in (None, each[2])] == []
    assert len([text for text, got, _ in compared if got is None]) <= (0 if locale == "en_US" else 8)


@pytest.fixture(scope="module")
def later_pdi(tmp_path_factory):
    """The test PDI with Rhino 1.7.13 in place of its own, as the later releases of 9.3 have it."""
    if not HAS_PDI:
        return ""
    real, folder = find_install().folder, tmp_path_factory.mktemp("pdi")
    (folder / "lib").mkdir()
    for path in (*real.iterdir(), *(real / "lib").iterdir()):
        if path.name not in ("lib", "launcher") and not path.name.startswith(("js-", "rhino")):
            (folder / path.relative_to(real)).symlink_to(path)
    (folder / "lib" / "rhino-1.7.13.jar").symlink_to(Path(jars("rhino-1.7.13")))
    return str(folder)


@pytest.fixture
def later_oracle(oracle, later_pdi, monkeypatch):
    monkeypatch.setenv("KETTLE_HOME", later_pdi)
    return oracle


@pytest.mark.parametrize("group", ["FIELDS", "LANGUAGE", "DATES", "FUNCTIONS", "COMPATIBLE"])
def test_kettles_objects_and_functions_with_the_later_rhino(later_oracle, group):
    more = [
        "s.startsWith('A')",
        "row[0].padStart(9, '.')",
        "row[2] + ''",
        "'a' + 1 + row[2]",
        "s + row[2]",
        "new Date(row[1]).getTime()",
    ]
    more += ["decode(s + 'x', '010x', 'yes', 'no')", "Number.isInteger(i)", "[s + ''].includes('010')"]
    expressions = getattr(samples, group) + (more if group == "FUNCTIONS" else [])
    expressions = [text for text in expressions if text not in ("s.includes", "s.padStart")]  # now functions
    ktr = attempts(expressions, compatible=group == "COMPATIBLE", parameters={"P": "p"})
    assert "outputs" in later_oracle.check(ktr, ROWS, rhino="1.7.13", timezone="America/New_York")


@pytest.mark.parametrize("kind", ["String", "Integer", "Number", "Date"])
def test_results_with_the_later_rhino(later_oracle, kind):
    values = "null, undefined, 2.7, '12', '1' + k, 'x' + k, new String('3'), new Number(4), [5], new Date(6)"
    ktr = with_error_hop(javascript(f"var v = [{values}][k];", {"v": kind}), "JS")
    later_oracle.check(ktr, {"k": range(10)}, output_step=["OUTPUT", "REJECTED"], rhino="1.7.13")


@pytest.mark.parametrize("locale", ["de_DE", "pt_BR"])
def test_defaults_follow_the_locale(oracle, locale):
    expressions = ["date2str(d)", "str2date(date2str(d)).getTime()", "num2str(x)", "str2num('1.234,5')"]
    assert "outputs" in oracle.check(attempts(expressions), ROWS, locale=locale)
    assert "outputs" in oracle.check(attempts(["n", "x", "i", "d"], compatible=True), ROWS, locale=locale)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("var v = '1' + k;", "made from text"),
        ("var v = 1; '98765432109876543210'.split('').sort(function () { return 0; });", "compare as equal"),
    ],
)
def test_what_depends_on_the_later_rhinos_insides_is_refused(tmp_path, script, reason):
    path = javascript(script, {"v": "BigNumber"}).write(tmp_path / "test.ktr")
    with pytest.raises(UnsupportedError, match=reason):
        Transformation.load(path, engine="arrow", rhino="1.7.13").run(ONE_ROW)


def install_with(folder, jar):
    (folder / "lib").mkdir(parents=True)
    for name in ("kettle-core-10.2.jar", "kettle-engine-10.2.jar", "json-path-2.5.0.jar", jar):
        (folder / "lib" / name).touch()
    return folder


def test_the_install_decides_unless_the_option_does(tmp_path):
    def is_later(jar, **options):
        return on_arrow(tmp_path, [IS_LATER], kettle_home=install_with(tmp_path / f"{jar}{options}", jar), **options)[0]

    assert is_later("js-1.7R3.jar") == is_later("rhino-1.7.13.jar", rhino="1.7R3") == "false"
    assert is_later("rhino-1.7.13.jar") == is_later("rhino-1.7.15.jar", rhino="1.7.13") == "true"
    assert is_later("rhino-1.7.15.jar") is None
    with pytest.raises(KettleBridgeError, match=r"use one of '1\.7R3', '1\.7\.13'"):
        is_later("js-1.7R3.jar", rhino="2")


def test_execute_and_the_command_take_the_option(tmp_path, capfd):
    ktr = javascript(f"throw 'later: ' + {IS_LATER};", input=step("RowGenerator", "Rows", limit=1))
    path = ktr.write(tmp_path / "test.ktr")
    with pytest.raises(KettleBridgeError, match="later: true"):
        execute(path, engine="arrow", rhino="1.7.13")
    assert main(["run", str(path), "--engine", "arrow", "--rhino", "1.7.13"]) == 1
    assert "later: true" in capfd.readouterr().err
