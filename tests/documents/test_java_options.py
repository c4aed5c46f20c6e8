"""`-D` options mean the same on both engines."""

import pyarrow as pa
import pytest

from kettle_bridge import Transformation, UnsupportedError
from tests.support.ktr import chain, step
from tests.support.samples import rows_of
from tests.support.steps import change_type

ROWS = {"s": ["", "a"], "x": [1234.5, None], "d": pa.array([0, None], pa.timestamp("ms", "UTC"))}
SHOWING = chain(
    step("GetVariable", fields={"field": {"name": "v", "variable": "${REGION}", "type": "String"}}),
    step("IfNull", selectFields=True, fields={"field": {"name": "s", "value": "null"}}),
    {**change_type("x", "String", conversion_mask="#,##0.0"), "name": "x"},
    {**change_type("d", "String", conversion_mask="MMMM HH"), "name": "d"},
)
OPTIONS = [
    *("-DREGION=south", "-DREGION=north", "-DKETTLE_EMPTY_STRING_DIFFERS_FROM_NULL=Y"),
    *("-Duser.timezone=Asia/Tokyo", "-Duser.language=de", "-Duser.country=DE"),
]


def test_they_set_variables_switches_zone_and_locale(oracle):
    outcome = oracle.check(SHOWING, ROWS, java_options=OPTIONS, locale=None, timezone=None)
    assert rows_of(outcome)[0] == ["", "1.234,5", "Januar 09", "north"]


def test_our_own_options_win(oracle):
    variables = {"REGION": "west", "KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL": "N"}
    outcome = oracle.check(SHOWING, ROWS, java_options=OPTIONS, variables=variables)
    assert rows_of(outcome)[0] == ["null", "1,234.5", "January 00", "west"]


@pytest.mark.parametrize("variable", ["PENTAHO_DI_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"])
def test_the_environment_wins_over_kettle_properties(tmp_path, monkeypatch, variable):
    (tmp_path / ".kettle").mkdir()
    (tmp_path / ".kettle" / "kettle.properties").write_text("REGION=south\n")
    monkeypatch.setenv(variable, "-Xmx1g '-DREGION=far north'")
    loaded = Transformation.load(SHOWING.write(tmp_path / "x.ktr"), engine="arrow", kettle_home=tmp_path)
    assert loaded.run(pa.table(ROWS))["v"][0].as_py() == "far north"


@pytest.mark.parametrize("option", ["-Djava.locale.providers=CLDR", "-Duser.language.format=fr", "-Duser.script=Latn"])
def test_those_that_change_javas_formats_are_refused(tmp_path, option):
    path = SHOWING.write(tmp_path / "x.ktr")
    with pytest.raises(UnsupportedError, match=option):
        Transformation.load(path, engine="arrow", java_options=[option]).run(pa.table(ROWS))
    usual = ["-Djava.locale.providers=COMPAT,SPI"]
    assert Transformation.load(path, engine="arrow", java_options=usual).run(pa.table(ROWS)).num_rows == 2


def test_another_default_encoding_is_refused_where_it_is_not_followed(tmp_path):
    writer = step("TextFileOutput", encoding=None, file={"name": tmp_path / "out"})
    for each in (writer, change_type("s", "Binary"), step("CheckSum", checksumtype="MD5", resultfieldName="sum")):
        path = chain(each).write(tmp_path / "x.ktr")
        with pytest.raises(UnsupportedError, match=r"file\.encoding"):
            Transformation.load(path, engine="arrow", java_options=["-Dfile.encoding=Cp1252"]).run(pa.table(ROWS))
