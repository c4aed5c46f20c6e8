"""Checks XML against a schema file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from kettle_bridge.connectors.files.locations import locate
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.errors import Origin, RowError, UnsupportedError
from kettle_bridge.plan.session import Session


@dataclass(frozen=True)
class XsdCheck:
    """From the XML, or its file's name, and the schema's file name to whether it is valid."""

    origin: Origin
    reads_file: bool
    needs_schema: bool  # if not, a missing schema makes the XML invalid

    def start(self, session: Session) -> Callable[..., tuple[bool]]:
        return partial(self._check, session, lru_cache(maxsize=32)(partial(self._schema, session)))

    def _check(
        self, session: Session, schema_in: Callable[[str], Any], xml: str | None, xsd: str | None
    ) -> tuple[bool]:
        from lxml import etree

        if xml is None or not xsd:
            raise RowError("the XML, or the name of its schema, is null.")
        schema = schema_in(xsd)
        if self.reads_file:
            content = staged_files(session).readable(locate(xml)).read_bytes()
        else:
            content = re.sub(r"\A(<\?xml\s[^>]*?)\sencoding\s*=\s*\S[\w.-]+\S", r"\1", xml).encode()
        try:
            document = etree.fromstring(content, _parser()).getroottree()
        except etree.XMLSyntaxError as error:
            if error.code in (
                etree.ErrorTypes.ERR_INTERNAL_ERROR,
                etree.ErrorTypes.ERR_NO_MEMORY,
            ) or "XML_PARSE_HUGE" in str(error):
                raise UnsupportedError(f"XML that is so deep or so large is not supported: {error}") from None
            return (False,)
        if document.docinfo.doctype:
            raise UnsupportedError("XML with a DOCTYPE is not supported", "DOCTYPE")
        return (schema is not None and schema.validate(document),)

    def _schema(self, session: Session, name: str) -> Any:
        from lxml import etree

        location, files = locate(name), staged_files(session)
        if not files.facts(location).exists:
            if self.needs_schema:
                raise self.origin.error(str(location.missing("schema")))
            return None
        try:
            return etree.XMLSchema(
                etree.fromstring(files.readable(location).read_bytes(), _parser(), base_url=str(location))
            )
        except (etree.XMLSyntaxError, etree.XMLSchemaParseError) as error:
            raise UnsupportedError(f"the schema '{location}' cannot be read: {error}", "XML schema") from None


def _parser() -> Any:
    from lxml import etree

    return etree.XMLParser(resolve_entities=False, no_network=True)
