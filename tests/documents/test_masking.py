import logging
import traceback

import pytest

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.secrets import decrypted, is_secret_name, secrets_in
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.errors.masking import masked, masking_logger, note_secrets, redact, shown, without_secrets


@pytest.mark.parametrize(
    "text",
    [
        "sftp://user:{}@host/x.ktr",
        "cannot read /etl/sftp:/user:{}@host/x.ktr: no such file",
        r"C:\etl\sftp:\user:{}@host\x.ktr",
        "postgresql://me@corp:{}@db:5432/dwh",
        "redis://:{}@cache",
        "'https://user:{}@host/a' and ftp://other:{}@host",
    ],
)
@pytest.mark.parametrize(
    "password", ["x", "hunter2", "two words", "a/b", "a@b", "a:b#c?d", "/a//b", "a'b\"c", "p%40ss", "é日本"]
)
def test_a_password_in_a_url(text, password):
    assert masked(text.replace("{}", password)) == text.replace("{}", "***")


@pytest.mark.parametrize(
    ("text", "password"),
    [
        ("No driver for jdbc:mysql://db:3306/x?user=me&password={}&ssl=true", "a/b@c"),
        ("jdbc:sqlserver://db:1433;password={};user=me@corp", "{a;b}}c}"),
        ("jdbc:oracle:thin:scott/{}@//db:1521/x", "a/b@c"),
        ("<httpPassword>{}</httpPassword>", "a &amp; b"),
        ("host=db password={} port=1", "'a b'"),
        ("PG_PASS={} psql", "hunter2"),
        ("Authorization: Bearer {}", "abc.def"),
        ("Encrypted {}", "2be98afc86aa7f2e4cb79ce10bec3fd89"),
    ],
)
def test_a_password_after_its_name(text, password):
    assert masked(text.replace("{}", password)) == text.replace("{}", "***")


@pytest.mark.parametrize(
    "text",
    [
        "https://host:8443/users/me@corp.com",
        "jdbc:postgresql://db:5432/dwh?user=me@server",
        "jdbc:postgresql://db:${PORT}/dwh?user=me@server",
        "sftp://user:${PASSWORD}@host and sftp://user@host:22/a",
        "cannot reach ftp://host:21 or http://host: ask me@corp.com",
        "file:///C:/mail/me@corp.com/a.csv",
        "UPDATE users SET password=? WHERE bypass=1",
    ],
)
def test_what_is_no_password_stays(text):
    assert masked(text) == text


def test_names():
    assert all(map(is_secret_name, "PG_PASS PGPASS dbPass DB_PW PASS_DWH keyfilepass aws_secret_key".split()))
    assert not any(map(is_secret_name, "pass_all_parameters bypass passenger sort_key PASS_RATE".split()))


def test_where_passwords_are_found():
    option = Element("attribute", None, (Element("code", "EXTRA_OPTION_X.password"), Element("attribute", "option")))
    stored = Element("password", "Encrypted 2be98afc86aa7f2e4cb79ce10bec3fd89")
    root = Element("job", None, (option, stored, Element("url", "ftp://me:${A}@h"), Element("password", "Encrypted ")))
    variables = {"A": "${B}-1", "B": "inner", "DB_URL": "mysql://me:two words@db/x", "OTHER": "plain"}
    found = set(secrets_in(root, variables, ["postgresql://me:p%2Fq@db/x"]))
    hexadecimal = "2be98afc86aa7f2e4cb79ce10bec3fd89"
    assert found == {"option", hexadecimal, decrypted(stored.value), "inner", "inner-1", "two words", "p%2Fq", "p/q"}
    assert decrypted("Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde") == "password"


def test_a_value_is_masked_before_it_is_quoted_or_cut():
    secret = 'it\'s\\a\n"secret"'
    with without_secrets([secret]):
        assert shown("x" * 195 + " " + secret + " and more") == "'" + "x" * 195 + " *** ...'"
    assert redact(repr([secret, secret.encode()]), [secret]) == "['***', b'***']"
    assert masked(secret) == secret


def test_one_found_on_the_way_leaves_errors_their_causes_and_logs(caplog):
    late = "found" + "-late"
    with pytest.raises(KettleBridgeError) as caught, without_secrets(), without_secrets():
        note_secrets([late])
        masking_logger("kettle_bridge.test").log(logging.ERROR, "tried %r", late)
        raise KettleBridgeError(f"refused {late}") from OSError(2, "no such file", late)
    assert late not in "".join(traceback.format_exception(caught.value)) + caplog.text
    assert "tried '***'" in caplog.text


@pytest.mark.parametrize("piece", ["ab://", "ab://c:", "ab://c:1/", "password=", "pwd={", "pwd=.", "jdbc:oracle:a:b/"])
@pytest.mark.timeout(60)
def test_long_text_does_not_hang(piece):
    assert masked(piece * 5_000)


def test_the_word_password_stays_in_a_message_even_if_it_is_one():
    text = "password authentication failed for db?password=password"
    assert redact(text, ["password"]) == "password authentication failed for db?password=***"
