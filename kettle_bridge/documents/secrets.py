"""Keeps passwords out of anything that people read."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.variables import names_in
from kettle_bridge.errors import KettleBridgeError

_SECRET_NAME = re.compile(r"passw|passphrase|pwd|secret|token|credential|(api|access|private).?key|(^|[_.])pass$", re.I)
# A shorter value would blank out ordinary words and numbers.
_SHORTEST_SECRET = 3


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def secrets_in(root: Element, variables: Mapping[str, str]) -> tuple[str, ...]:
    """The passwords in a file, the variables that they are made of, and variables named like one."""
    written = [element.value for element in root.walk() if element.value and is_secret_name(element.tag)]
    names = {name for text in written for name in names_in(text)} | set(filter(is_secret_name, variables))
    found = {text for text in written if not names_in(text)} | {variables.get(name, "") for name in names}
    return tuple(sorted((text for text in found if len(text.strip()) >= _SHORTEST_SECRET), key=len, reverse=True))


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
    return text


@contextmanager
def without_secrets(secrets: tuple[str, ...]) -> Iterator[None]:
    try:
        yield
    except KettleBridgeError as error:
        error.args = (redact(str(error), secrets),)
        raise
