"""Replaces passwords by `***` in errors, logs and lineage.

There are two kinds. One is recognised by how it is written, as in a URL, and is always masked. The other is known by
its value, and is masked while a `without_secrets` block that knows it is open, on any thread.
"""

import json
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

MASK = "***"
# A shorter value would blank out ordinary words and numbers.
_SHORTEST_SECRET = 3

_KEY = (
    r"(?:passw(?:or)?d|passphrase|pwd|(?<!by)pass|_pw|secret|token|credentials?|(?<![a-z])sig|signature"
    r"|(?:api|access|private|secret|account)[_.-]?key)\d?"
)
_VARIABLE = r"(?:\$\{[^}]{1,200}\}|%%[^%]{1,200}%%)"
# A port, where an `@` further on belongs to a web address's path or to a parameter.
_PORT = rf"(?:\d{{1,5}}|{_VARIABLE})"
_WEB_ADDRESS = rf"(?<!http:)(?<!https:)|(?!/{{1,3}}[^/\s:@]{{1,200}}:{_PORT}/)"
_URL_START = (
    rf"(?<=[a-z0-9]{{2}}:)(?:{_WEB_ADDRESS})[/\\]{{1,3}}[^/\\\s:\[]{{0,200}}(?<![/\\][a-z]):"
    rf"(?!{_PORT}[/;?:][^@\s]{{0,500}}=)"
)
# In each, the group `secret` is the password.
_IN_A_URL = re.compile(rf"{_URL_START}(?P<secret>(?:(?!://)\S){{1,500}})(?=@)", re.IGNORECASE)
_IN_A_WHOLE_URL = re.compile(rf"{_URL_START}(?P<secret>.{{1,500}})(?=@[^\s@]*$)", re.IGNORECASE)
_WRITTEN_OUT = (
    _IN_A_URL,
    # One with spaces. What starts like a port or a variable is left to the pattern above.
    re.compile(rf"{_URL_START}(?P<secret>[^\d\s$%*@](?:(?!://)[^\n@]){{1,100}})(?=@\w)", re.IGNORECASE),
    re.compile(r"jdbc:oracle:\w+:[^/@\s]{1,200}/(?P<secret>\S{1,500})(?=@)", re.IGNORECASE),
    re.compile(
        rf"""{_KEY}=(?P<secret>(?<=[a-z]=)\{{(?:[^}}]|\}}\}}){{1,500}}\}}|'[^'\n]{{1,500}}'|"[^"\n]{{1,500}}"|"""
        r"""(?![='"])[^\s;&]{0,500}[^\s;&'",.:)])""",
        re.IGNORECASE,
    ),
    re.compile(rf"<\w{{0,40}}{_KEY}>(?P<secret>[^<]{{1,500}})(?=<)", re.IGNORECASE),
    re.compile(r"\bEncrypted (?P<secret>-?[0-9a-f]{16,})"),
    re.compile(r"\bAuthorization['\"]?[:=] ?['\"]?(?:Bearer|Basic) (?P<secret>[\w.~+/=-]{1,4000})", re.IGNORECASE),
)
# Each pattern needs one of these, so most text is passed over quickly.
_SIGNS = ("@", "=", "</", "Encrypted ", "ion", "ION")

_open_blocks: dict[object, set[str]] = {}


def passwords_written_in(setting: str) -> Iterator[str]:
    """The passwords in a URL, JDBC string or command, as they are written. Some may name a variable."""
    is_one_url = re.match(r"[\w:+.-]{2,40}://", setting) and setting.count("://") == 1 and "\n" not in setting
    for pattern in (*_WRITTEN_OUT, *([_IN_A_WHOLE_URL] if is_one_url else [])):
        for match in pattern.finditer(setting):
            secret = match["secret"]
            if secret[0] + secret[-1] in ("''", '""', "{}"):
                secret = secret[1:-1]
            yield from (secret, unquote(secret))


def note_secrets(secrets: Iterable[str | None]) -> None:
    """Makes passwords known to the runs that are under way. Call it on finding one, before it is used."""
    found = frozenset(filter(None, secrets))
    for known in list(_open_blocks.values()):
        known.update(found)


def masked(text: str) -> str:
    """The text without any password, written out or known. Call it before the text is quoted, cut or split."""
    return redact(text, frozenset().union(*list(_open_blocks.values())))


def redact(text: str, secrets: Iterable[str]) -> str:
    """The text without these passwords, and without any that is written out."""
    known = _pattern_for(frozenset(secrets))
    if known:
        text = known.sub(MASK, text)
    for pattern in _WRITTEN_OUT if any(sign in text for sign in _SIGNS) else ():
        text = pattern.sub(_hidden, text)
    return text


def shortened(text: str, most: int = 200) -> str:
    """Text for a message: masked, then cut to `most` characters."""
    text = masked(text[: most + 20_000])
    return text if len(text) <= most else text[:most] + "..."


def shown(value: object, most: int = 200) -> str:
    """A value for a message: masked, shortened, then quoted."""
    return repr(shortened(str(value), most))


@contextmanager
def without_secrets(secrets: Iterable[str] = ()) -> Iterator[None]:
    """Masks these passwords, and those noted meanwhile, in messages made in the block and in an error that ends it."""
    block = object()
    _open_blocks[block] = set()
    try:
        note_secrets(secrets)
        yield
    except Exception as error:
        _mask_error(error)
        raise
    finally:
        del _open_blocks[block]


def masking_logger(name: str) -> logging.Logger:
    """The library's logger of that name, which masks all that it is given."""
    logger = logging.getLogger(name)
    logger.addFilter(_mask_record)
    return logger


def _mask_record(record: logging.LogRecord) -> bool:
    message = record.getMessage()
    if (safe := masked(message)) != message:
        record.msg, record.args = safe, ()
    return True


def _mask_error(error: BaseException) -> None:
    """A traceback also prints the errors that led to this one."""
    pending: list[BaseException | None] = [error]
    seen = set()
    while pending:
        each = pending.pop()
        if each is None or id(each) in seen:
            continue
        seen.add(id(each))
        each.args = tuple(masked(part) if isinstance(part, str) else part for part in each.args)
        for name in ("feature", "filename", "strerror"):
            if isinstance(text := getattr(each, name, None), str) and masked(text) != text:
                setattr(each, name, masked(text))
        pending += [each.__cause__, each.__context__]


def _hidden(match: re.Match[str]) -> str:
    if re.fullmatch(rf"['\"]?(?:{_VARIABLE}|\?|\*\*\*)['\"]?", match["secret"]):
        return match[0]
    return match.string[match.start() : match.start("secret")] + MASK


@lru_cache(maxsize=64)
def _pattern_for(secrets: frozenset[str]) -> re.Pattern[str] | None:
    # PDI's sample connections use this word as their password. Masking it in a message would only give it away.
    secrets = frozenset(secret for secret in secrets if secret.lower() != "password")
    forms = {form for secret in secrets for form in _forms(secret) if len(form.strip(" *")) >= _SHORTEST_SECRET}
    return re.compile("|".join(map(_finding, sorted(forms, key=len, reverse=True)))) if forms else None


def _forms(secret: str) -> Iterator[str]:
    """How other software may have written it: escaped for Python, Java, SQL, XML or a URL, or line by line."""
    markup = secret.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    raw = secret.encode(errors="replace")
    yield from (secret, secret.strip(), secret.replace("'", "''"), markup, markup.replace('"', "&quot;"))
    yield from (quote(raw), quote(raw, safe=""), quote_plus(raw), re.sub(r"/+", "/", secret.replace("\\", "/")))
    yield from (repr(secret)[1:-1], repr(secret + '"')[1:-2], repr(raw)[2:-1], repr(raw + b'"')[2:-2])
    yield from (json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1])
    yield from (line.strip() for line in secret.splitlines() if len(line) >= 8)


def _finding(form: str) -> str:
    """One that could be part of an ordinary word or number counts only where it stands alone."""
    if len(form) < 6 or (len(form) < 12 and (form.isalpha() or form.isdigit())):
        # `postgres://` is not where the password `postgres` was written.
        return rf"(?<![^\W_]){re.escape(form)}(?![^\W_]|://)"
    return re.escape(form)
