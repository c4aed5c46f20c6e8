"""Sends a request once, and follows redirects as Apache's client does."""

import base64
import http.cookiejar
import re
import time
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import SplitResult, unquote, urljoin

from kettle_bridge.connectors.web.urls import low_bytes, parsed, shown, target_of
from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.plan.session import Participant

MAX_RESPONSE_BYTES = 2**29
_MOST_REDIRECTS = 50


@dataclass(frozen=True)
class ClientSettings:
    timeout: float  # in seconds: to connect, and for each wait for data
    decompresses: bool
    login: tuple[str, str] | None = field(default=None, repr=False)
    proxy: str | None = None
    proxy_login: tuple[str, str] | None = field(default=None, repr=False)


@dataclass(frozen=True, repr=False)
class Request:
    method: str
    url: SplitResult
    headers: Sequence[tuple[str, str]] = ()
    body: bytes | None = None


@dataclass(frozen=True, repr=False)
class Response:
    status: int
    headers: Sequence[tuple[str, str]]
    body: bytes
    milliseconds: int  # until the headers came

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key.lower() == name), "")


class WebClient(Participant):
    def __init__(self, settings: ClientSettings) -> None:
        import urllib3

        self.settings = settings
        options: dict[str, Any] = {"retries": False, "timeout": settings.timeout}
        if settings.proxy:
            headers = {"Proxy-Authorization": _basic(settings.proxy_login)} if settings.proxy_login else None
            self._pool: Any = urllib3.ProxyManager(settings.proxy, proxy_headers=headers, **options)
        else:
            self._pool = urllib3.PoolManager(**options)

    def close(self) -> None:
        self._pool.clear()

    def send(self, request: Request) -> Response:
        url, cookies, started = request.url, http.cookiejar.CookieJar(), time.monotonic()
        login = (unquote(url.username), unquote(url.password or "")) if url.username else self.settings.login
        if login and not any(name.lower() == "authorization" for name, _ in request.headers):
            request = replace(request, headers=[*request.headers, ("Authorization", _basic(login))])
        for _ in range(_MOST_REDIRECTS + 1):
            response = self._exchange(request, cookies, started)
            follows = response.status == 303 or (
                response.status in (301, 302, 307) and request.method in ("GET", "HEAD")
            )
            if not (follows and response.header("location")):
                _check_authentication(response, bool(login))
                return response
            request = _redirected(request, parsed(urljoin(request.url.geturl(), response.header("location"))))
        raise RowError(f"'{shown(url.geturl())}' redirects more than {_MOST_REDIRECTS} times.")

    def _exchange(self, request: Request, cookies: http.cookiejar.CookieJar, started: float) -> Response:
        import urllib3

        target, decompresses = target_of(request.url), self.settings.decompresses
        headers, for_cookies = urllib3.HTTPHeaderDict(), urllib.request.Request(target)
        cookies.add_cookie_header(for_cookies)
        for name, value in (*request.headers, *for_cookies.header_items()):
            headers.add(name, re.sub("[\r\n]", " ", low_bytes(value).decode("latin-1")))
        headers.setdefault("Accept-Encoding", "gzip,deflate" if decompresses else urllib3.util.SKIP_HEADER)
        try:
            answer = self._pool.urlopen(
                request.method, target, redirect=False, body=request.body, headers=headers, preload_content=False
            )
            elapsed, body = round((time.monotonic() - started) * 1000), bytearray()
            for piece in answer.stream(2**20, decode_content=decompresses):
                body += piece
                if len(body) > MAX_RESPONSE_BYTES:
                    answer.close()
                    raise RowError(
                        f"the answer of '{shown(target)}' is past the limit of {MAX_RESPONSE_BYTES:,} bytes."
                    )
            answer.release_conn()
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            raise RowError(f"the call to '{shown(target)}' failed: {self._reason(error)}.") from None
        cookies.extract_cookies(answer, for_cookies)
        was_packed = decompresses and answer.headers.get("Content-Encoding", "").lower() in (
            "gzip",
            "x-gzip",
            "deflate",
        )
        dropped = ("content-encoding", "content-length", "content-md5") if was_packed else ()
        kept = [(name, value) for name, value in answer.headers.items() if name.lower() not in dropped]
        return Response(answer.status, kept, bytes(body), elapsed)

    def _reason(self, error: BaseException) -> str:
        while error.__cause__:
            error = error.__cause__
        if isinstance(error, TimeoutError):
            return f"no answer within {self.settings.timeout:g} seconds"
        if isinstance(error, ValueError) and not isinstance(error, OSError):
            return "a header's name or value is not allowed in HTTP"
        return getattr(error, "strerror", None) or type(error).__name__


def _basic(login: tuple[str, str]) -> str:
    return "Basic " + base64.b64encode(":".join(login).encode("latin-1", "replace")).decode()


def _redirected(request: Request, url: SplitResult) -> Request:
    """A login goes to no other server."""
    private = () if url[:2] == request.url[:2] else ("authorization", "cookie")
    headers = [(name, value) for name, value in request.headers if name.lower() not in private]
    return Request("HEAD" if request.method == "HEAD" else "GET", url, headers)


def _check_authentication(response: Response, has_login: bool) -> None:
    asks_otherwise = re.search("digest|ntlm|negotiate", response.header("www-authenticate"), re.IGNORECASE)
    if has_login and (response.status == 407 or (response.status == 401 and asks_otherwise)):
        raise UnsupportedError("the server asks for a kind of login that is not supported", "HTTP authentication")
