"""What HTTP Client, HTTP Post and REST Client send for a row, and what they make of the answer."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from kettle_bridge.connectors.web import urls
from kettle_bridge.connectors.web.client import ClientSettings, Request, Response, WebClient
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.hash_order import hash_map_order
from kettle_bridge.plan.session import Session
from kettle_bridge.values.conversion import codec_for
from kettle_bridge.values.json_text import write_json

_WITH_BODY = ("POST", "PUT", "PATCH")
_METHODS = (*_WITH_BODY, "GET", "DELETE", "HEAD", "OPTIONS")


class RowValues(NamedTuple):
    url: str | None
    method: str | None
    body: str | None
    headers: urls.Pairs
    parameters: urls.Pairs
    more_parameters: urls.Pairs


@dataclass(frozen=True)
class WebCall:
    """The arguments are the first three `RowValues`, then a value for each of the `names`.

    The results are the body, the status, the time in milliseconds and the headers as JSON.
    """

    settings: ClientSettings
    names: tuple[Sequence[str], Sequence[str], Sequence[str]]
    encoding: str | None = None

    def start(self, session: Session) -> Callable[..., Sequence[Any]]:
        return partial(self._call, session, session.shared(self.settings, lambda: WebClient(self.settings)))

    def request(self, session: Session, row: RowValues) -> Request:
        raise NotImplementedError

    def default_encoding(self, response: Response) -> str:
        is_json = response.header("content-type").partition(";")[0].strip().lower() == "application/json"
        return "UTF-8" if is_json else "ISO-8859-1"

    def check(self, request: Request, response: Response) -> None:
        if response.status == 401:
            raise RowError(
                f"'{urls.shown(request.url.geturl())}' refuses the login (401). Check the name and password."
            )

    def headers_text(self, response: Response) -> str:
        values: dict[str, list[str]] = {}
        for name, value in response.headers:
            values.setdefault(name, []).append(value)
        return write_json(
            {name: values[name][0] if len(values[name]) == 1 else values[name] for name in hash_map_order(values)}
        )

    def _call(
        self, session: Session, client: WebClient, url: Any, method: Any, body: Any, *values: Any
    ) -> Sequence[Any]:
        remaining = iter(values)
        headers, first, second = ([(name, next(remaining)) for name in names] for names in self.names)
        request = self.request(session, RowValues(url, method, body, headers, first, second))
        response = client.send(request)
        self.check(request, response)
        codec = codec_for(_charset(response.header("content-type")) or self.default_encoding(response))
        return (
            response.body.decode(codec, "replace"),
            response.status,
            response.milliseconds,
            self.headers_text(response),
        )


class HttpGet(WebCall):
    def request(self, session: Session, row: RowValues) -> Request:
        return Request("GET", urls.with_form_query(urls.parsed(row.url), row.parameters), _sent(row.headers))

    def default_encoding(self, response: Response) -> str:
        return self.encoding or super().default_encoding(response)


@dataclass(frozen=True)
class HttpPost(WebCall):
    """Of the body field, the query parameters and the body parameters, the first that there is becomes the body."""

    has_body: bool = False
    read_file: Callable[[Session, str], bytes] | None = None  # where the body field names a file

    def request(self, session: Session, row: RowValues) -> Request:
        headers = _sent(row.headers)
        if not any(name.lower() == "content-type" for name, _ in headers):
            headers.insert(0, ("Content-type", "text/xml" + (f"; {self.encoding}" if self.encoding else "")))
        return Request("POST", urls.parsed(row.url), headers, self._body(session, row))

    def headers_text(self, response: Response) -> str:
        return "" if response.status == 204 else super().headers_text(response)

    def _body(self, session: Session, row: RowValues) -> bytes:
        if not self.has_body:
            if row.more_parameters:
                return urls.form(row.more_parameters, "latin-1").encode()
            return urls.form(row.parameters, codec_for(self.encoding), for_null="=").encode()
        if row.body is None:
            raise RowError("the field with the request's body is null.")
        if self.read_file:
            return self.read_file(session, row.body)
        return row.body.encode(codec_for(self.encoding), "replace")


@dataclass(frozen=True)
class RestCall(WebCall):
    media_type: str = "text/plain"

    def request(self, session: Session, row: RowValues) -> Request:
        if row.method not in _METHODS:
            raise RowError(f"'{row.method or ''}' is not a method. Use one of {', '.join(_METHODS)}.")
        url = urls.with_rest_parameters(urls.parsed(row.url), row.more_parameters, row.parameters)
        headers: dict[str, tuple[str, str]] = {}
        for name, value in row.headers:
            if value is not None:
                earlier = headers[name.lower()][1] + "," if name.lower() in headers else ""
                headers[name.lower()] = name, earlier + value
        if row.method not in _WITH_BODY:
            return Request(row.method, url, list(headers.values()))
        media_type = dict(row.headers).get("Content-Type") or self.media_type
        headers["content-type"] = "Content-Type", re.sub(r"\s*;\s*", "; ", media_type)
        body = row.body.encode(codec_for(_charset(media_type)), "replace") if row.body else b""
        return Request(row.method, url, list(headers.values()), body)

    def default_encoding(self, response: Response) -> str:
        return "UTF-8"

    def check(self, request: Request, response: Response) -> None:
        """Every status is an answer."""


def _sent(headers: urls.Pairs) -> list[tuple[str, str]]:
    return [(name, value or "") for name, value in headers]


def _charset(content_type: str) -> str | None:
    found = re.search(r';\s*charset="?([^";\s]+)', content_type, re.IGNORECASE)
    return found[1] if found else None
