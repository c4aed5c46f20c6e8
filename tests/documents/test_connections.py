"""Where a connection comes from, and how names are quoted on it."""

import json
import os
import pkgutil
import subprocess
from pathlib import Path

import pytest

from kettle_bridge.connectors.databases.driver import address_of
from kettle_bridge.documents.connections import find_connection
from kettle_bridge.documents.settings import settings_for
from kettle_bridge.documents.transformation import load_transformation
from kettle_bridge.errors import KettleBridgeError, UnsupportedError
from tests.support.ktr import chain, step
from tests.support.queries import lookup

OWN = {"name": "db", "type": "POSTGRESQL", "server": "${HOST}", "port": 1, "database": "dwh", "username": "etl"}


@pytest.fixture
def find(tmp_path):
    def find(attributes=None, variables=None, connections=None, **options):
        listed = [{"code": code, "attribute": text} for code, text in (attributes or {}).items()]
        ktr = chain(connections=[OWN | options | {"attributes": {"attribute": listed}}])
        document = load_transformation(ktr.write(tmp_path / "t.ktr"))
        given = {"HOST": "here", **(variables or {})}
        settings = settings_for(document, variables=given, kettle_home=str(tmp_path), connections=connections)
        return find_connection(document, settings, "DB")

    return find


def test_the_file_s_own(find):
    attributes = {"PORT_NUMBER": "2", "EXTRA_OPTION_POSTGRESQL.currentSchema": "s", "EXTRA_OPTION_MYSQL.other": "x"}
    found = find(attributes, {"WORD": "Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde"}, password="${WORD}")
    assert (found.url, found.password, found.options) == (
        "jdbc:postgresql://here:2/dwh",
        "password",
        {"currentSchema": "s"},
    )
    assert "password" not in repr(found)


def test_a_shared_connection_wins(find, tmp_path):
    (tmp_path / ".kettle").mkdir()
    shared = "<connection><name>db</name><type>SQLITE</type><database>x.db</database></connection>"
    (tmp_path / ".kettle" / "shared.xml").write_text(f"<sharedobjects>{shared}</sharedobjects>")
    assert find().url == "jdbc:sqlite:x.db"


def test_jndi(find, tmp_path):
    (tmp_path / "jdbc.properties").write_text("dwh/url=jdbc:mysql://there/d\ndwh/user=u\ndwh/password=p\n")
    found = find(variables={"KETTLE_JNDI_ROOT": tmp_path}, access="JNDI")
    assert (found.protocol, found.user, found.password, address_of(found).port) == ("mysql", "u", "p", 3306)
    with pytest.raises(KettleBridgeError, match="JNDI name 'other'"):
        find(variables={"KETTLE_JNDI_ROOT": tmp_path}, access="JNDI", database="other")


def test_a_url_replaces_the_address_and_keeps_the_switches(find):
    found = find({"QUOTE_ALL_FIELDS": "Y", "SQL_CONNECT": "SET x = 1"}, connections={"db": "mysql://u:p%40w@[::1]:5/d"})
    address = address_of(found)
    assert (address.host, address.port, address.password, found.quote("a"), found.connect_sql) == (
        "::1",
        5,
        "p@w",
        "`a`",
        "",
    )


@pytest.mark.parametrize("url", ["host/db", "postgresql://u:se/cret@host/db", "postgresql://u:se#cret@host/db"])
def test_a_malformed_url_is_named_without_its_password(find, url):
    with pytest.raises(KettleBridgeError, match="must look like") as caught:
        find(connections={"db": url})
    assert "cret" not in str(caught.value)


@pytest.mark.parametrize("options", [{"access": "ODBC"}, {"type": "HIVE2"}, {"attributes": {"IS_CLUSTERED": "Y"}}])
def test_what_cannot_be_reached_is_refused(find, options):
    with pytest.raises(UnsupportedError, match="--connection db=URL"):
        find(**options)


def test_quoting_options_and_connect_sql(postgresql, oracle):
    sql = (
        'CREATE SCHEMA s; CREATE TABLE s."order" ("user" integer, "a b" text); INSERT INTO s."order" VALUES (1, \'x\')'
    )
    ktr = chain(
        lookup([("USER", "=", "n")], [("a b", "Found", "String")], table="ORDER"),
        step("DBJoin", connection="db", sql='SELECT "user" FROM "order"'),
    )
    ktr.connections = [
        postgresql.connection(attributes={"PRESERVE_RESERVED_WORD_CASE": "N", "SQL_CONNECT": "SET search_path = s;"})
    ]
    assert postgresql.check(oracle, ktr, sql, {"n": [1, 2]})["outputs"]


@pytest.mark.pdi
def test_the_table_of_database_types_is_what_pdi_says(tmp_path):
    home, program = Path(os.environ["KETTLE_HOME"]), Path(__file__).with_name("DatabaseTypes.java")
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{home}/lib/*{os.pathsep}{home}/classes", program]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"KETTLE_HOME": str(tmp_path)}, capture_output=True, check=True
    )
    recorded = json.loads(pkgutil.get_data("kettle_bridge.documents", "database_types.json"))
    assert json.loads(done.stdout.splitlines()[-1]) == recorded
