"""Finds the passwords in a file and its variables, so that `errors.masking` can hide them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.variables import names_in, substitute
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.errors.masking import note_secrets, passwords_written_in, redact, without_secrets

__all__ = ["decrypted", "is_secret_name", "redact", "secrets_in", "without_secrets"]

_SECRET_NAME = re.compile(
    r"passw|passp?hrase|pwd|secret|token|credential|authorization|(api|access|private|account).?key|(^|[_.-])pw$"
    r"|(?<!by)(?<!com)pass\d*$|(^|[_.-])pass[_.-](?!all|batch|count|export|rate|through)|senha|kennwort|contrase",
    re.IGNORECASE,
)
# A parameter, header or connection option is a name beside a value.
_NAME_TAGS = ("name", "code", "variable", "variable_name", "parameter")
_VALUE_TAGS = ("value", "default_value", "variable_value", "attribute", "input", "nullif")
_ENCRYPTED = "Encrypted "
_SEED = "0933910847463829827159347601486730416058"


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def decrypted(password: str, properties: Mapping[str, str] | None = None) -> str:
    """The clear text of a password that Spoon saved as `Encrypted 2be9...`; any other as it is."""
    if not password.startswith(_ENCRYPTED):
        return password
    seed = (properties or {}).get("KETTLE_TWO_WAY_PASSWORD_ENCODER_SEED") or _SEED
    try:
        number = int(password.removeprefix(_ENCRYPTED), 16) ^ int(seed)
    except ValueError:
        return ""
    size = (number if number >= 0 else ~number).bit_length() // 8 + 1
    return number.to_bytes(size, "big", signed=True).decode(errors="replace")


def secrets_in(root: Element, variables: Mapping[str, str], urls: Iterable[object] = ()) -> tuple[str, ...]:
    """The passwords in a file, in variables and in `urls`. The runs that are under way learn of them too."""
    passwords = {*_marked(root), *(value for name, value in variables.items() if is_secret_name(name))}
    settings = {element.value for element in root.walk()} | {*variables.values(), *(str(url) for url in urls)}
    for setting in filter(None, settings):
        if setting.startswith(_ENCRYPTED) and re.fullmatch(r"-?[0-9a-f]{16,}", setting.removeprefix(_ENCRYPTED)):
            passwords.add(setting)
        elif "=" in setting or "@" in setting:
            passwords.update(passwords_written_in(setting), passwords_written_in(_resolved(setting, variables)))
    found = set()
    for text in _with_their_variables(passwords, variables):
        found |= {text.removeprefix(_ENCRYPTED), decrypted(text, variables)}
    secrets = tuple(sorted((text for text in found if len(text.strip()) > 2), key=lambda text: (-len(text), text)))
    note_secrets(secrets)
    return secrets


def _marked(root: Element) -> Iterator[str]:
    for element in root.walk():
        if element.value and is_secret_name(element.tag) and not element.tag.endswith(("field", "fieldname")):
            yield element.value
        if any(child.tag in _NAME_TAGS and is_secret_name(child.value or "") for child in element.children):
            yield from (child.value for child in element.children if child.tag in _VALUE_TAGS and child.value)


def _with_their_variables(passwords: set[str], variables: Mapping[str, str]) -> Iterator[str]:
    """Each password's value, and that of every variable that goes into it."""
    pending, seen = list(passwords), set(passwords)
    while pending:
        text = pending.pop()
        parts = {variables[name] for name in names_in(text) if name in variables} - seen
        pending += parts
        seen |= parts
        value = _resolved(text, variables)
        if not re.fullmatch(r"(\$\{[^}]*\}|%%[^%]*%%)+", value):
            yield value


def _resolved(text: str, variables: Mapping[str, str]) -> str:
    with suppress(KettleBridgeError):  # The step that uses it reports that.
        return substitute(text, variables, hex_bytes=False)
    return text
