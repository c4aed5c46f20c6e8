"""Whether text is a mail address, by the rules of Commons Validator 1.3."""

import re

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import BOOLEAN

_SPECIAL = r"""\x00-\x20\x7f()<>@,;:\\".\[\]"""
_WORD = rf"""(?:[^{_SPECIAL}]+|"[^"]*")"""
_USER = re.compile(rf"[ \t\r\f]*{_WORD}(?:\.{_WORD})*")
_DOMAIN = re.compile(rf"([^{_SPECIAL}']+(?:\.[^{_SPECIAL}']+)*)[ \t\r\f]*")
_NUMBERS = re.compile(r"\[(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})\]")
_MOST_LABELS = 10


@function(BOOLEAN)
def is_mail_address(text: str) -> bool:
    if not text.isascii():
        return False
    if "(" in text and ")" in text and re.search(r'["\\]', text):
        raise UnsupportedError(f"the address {text!r}, with both a comment and quotes, is not supported")
    while (shorter := re.sub(r"\([^()]*\)", " ", text)) != text:
        text = shorter
    user, _, domain = text.removesuffix("\n").rpartition("@")
    if "\n" in user + domain or not _USER.fullmatch(user):
        return False
    if numbers := _NUMBERS.fullmatch(domain):
        return all(int(number) <= 255 for number in numbers.groups())
    labels = found[1].split(".") if (found := _DOMAIN.fullmatch(domain)) else []
    if len(labels) > _MOST_LABELS:
        raise RowError(f"Kettle cannot check {text!r}, whose domain has more than {_MOST_LABELS} parts.")
    return len(labels) > 1 and len(labels[-1]) > 1 and labels[-1].isalpha()
