"""URLs as Java's HTTP libraries check and spell them."""

import re
from collections.abc import Sequence
from urllib.parse import SplitResult, quote, quote_plus, unquote_to_bytes, urlsplit

from kettle_bridge.errors import RowError, UnsupportedError

Pairs = Sequence[tuple[str, str | None]]
_ILLEGAL = re.compile(r'[\s\x00-\x1f\x7f-\x9f"<>\\^`{|}]|%(?![0-9a-fA-F]{2})|#.*#')
_IN_QUERY = "!$'()*,;:@/?"


def shown(url: str) -> str:
    """Without the login and the query, which may hold secrets."""
    return re.sub(r"//[^/]*@", "//", url).partition("?")[0]


def parsed(url: str | None) -> SplitResult:
    if not url:
        raise RowError("the URL is empty.")
    if variable := re.search(r"\$\{([^}]*)\}", url):
        raise RowError(f"the variable {variable[1]} in the URL '{shown(url)}' has no value. Pass it as a parameter.")
    if illegal := _ILLEGAL.search(url):
        raise RowError(f"the URL '{shown(url)}' holds {illegal[0][0]!r}. Escape it with %.")
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise RowError(f"'{shown(url)}' is not an http or https URL.")


def target_of(url: SplitResult) -> str:
    """What is asked of the server. Apache's client drops empty segments from the path and escapes it anew."""
    if not url.query.isascii():
        raise UnsupportedError("a URL's query that is not ASCII is not supported; escape it with %", "URL not in ASCII")
    segments = [quote(_unescaped(each), safe="!$&'()*+,;=:@") for each in url.path.split("/") if each]
    path = "/" + "/".join(segments) + "/" * bool(segments and url.path.endswith("/"))
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}" + (f"?{url.query}" if url.query else "")


def form(pairs: Pairs, codec: str = "utf-8", for_null: str = "") -> str:
    def escaped(text: str) -> str:
        return quote_plus(text, "*", codec, "replace").replace("~", "%7E")

    return "&".join(escaped(name) + (for_null if value is None else f"={escaped(value)}") for name, value in pairs)


def with_form_query(url: SplitResult, added: Pairs) -> SplitResult:
    """HTTP Client spells the URL's own parameters anew too."""
    pieces = (piece.partition("=") for piece in re.split("[&;]", url.query.replace("+", " ")))
    own = [(_unescaped(name), _unescaped(value) if equals else None) for name, equals, value in pieces if name]
    return url._replace(query=form([*own, *added])) if own or added else url


def with_rest_parameters(url: SplitResult, matrix: Pairs, query: Pairs) -> SplitResult:
    def spelt(name: str, value: str | None, safe: str) -> str:
        if value is None:
            raise RowError(f"the value of parameter '{name}' is null.")
        return f"{quote_plus(name, safe + '%')}={quote_plus(value, safe)}"

    path = url.path + "".join(";" + spelt(name, value, "!$'()*,:@") for name, value in matrix)
    # Kettle escapes a query's value twice, so that a space arrives as a plus sign.
    added = [spelt(name, value and value.replace(" ", "+"), _IN_QUERY) for name, value in query]
    return url._replace(path=path, query="&".join(filter(None, [url.query, *added])))


def low_bytes(text: str) -> bytes:
    """How Apache's client turns text into bytes where it expects only ASCII."""
    return text.encode("utf-16-le")[::2]


def _unescaped(text: str) -> str:
    return unquote_to_bytes(low_bytes(text)).decode(errors="replace")
