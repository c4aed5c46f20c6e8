"""Fetches the document at a URL, for the steps that read XML and JSON."""

import re
from dataclasses import dataclass

from kettle_bridge.connectors.web import urls
from kettle_bridge.connectors.web.client import ClientSettings, Request, WebClient
from kettle_bridge.errors import RowError
from kettle_bridge.plan.session import Session


@dataclass(frozen=True)
class Download:
    timeout: float  # in seconds

    def __call__(self, session: Session, url: str) -> tuple[str, bytes] | None:
        """The URL for messages, and the document. None for the URL of a file."""
        if re.match(r"(?!https?:)\w{2,}:", url, re.IGNORECASE):
            return None
        settings = ClientSettings(self.timeout, decompresses=True)
        response = session.shared(settings, lambda: WebClient(settings)).send(Request("GET", urls.parsed(url)))
        if response.status >= 300:
            raise RowError(f"'{urls.shown(url)}' answers with the status {response.status}.")
        return urls.shown(url), response.body
