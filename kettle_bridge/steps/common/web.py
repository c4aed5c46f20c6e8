"""What the steps that call a web service have in common."""

from collections.abc import Callable, Sequence
from typing import Any

from kettle_bridge.connectors.web.calls import WebCall
from kettle_bridge.connectors.web.client import ClientSettings
from kettle_bridge.connectors.web.urls import shown
from kettle_bridge.documents.element import Element, to_int
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Expression
from kettle_bridge.plan.operators import Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.row_program import for_each_row
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.passwords import password_in
from kettle_bridge.steps.common.text_fields import NULL_TEXT, constant
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import INTEGER, STRING

WEB_TRAITS = Trait.LOOKUP | Trait.HAS_EFFECTS
# Where Kettle would wait for ever.
TIMEOUT_VARIABLE, DEFAULT_TIMEOUT = "KETTLE_BRIDGE_HTTP_TIMEOUT", 600_000
_RESULTS = (("name", STRING), ("code", INTEGER), ("response_time", INTEGER), ("response_header", STRING))

# Names, each with the field that gives its value.
Named = Sequence[tuple[str, str | None]]


def called_url(step: Step) -> list[Resource]:
    if step.options.flag("urlInField"):
        return [Resource(Access.CALL, "url", step.resolve(step.options.text("urlField") or ""), from_field=True)]
    return [Resource(Access.CALL, "url", shown(step.resolve(step.options.text("url") or "")))]


def client_settings(step: Step, is_rest: bool = False) -> ClientSettings:
    options = step.options
    user, host = (step.resolve(options.text(tag) or "").strip() for tag in ("httpLogin", "proxyHost"))
    login = (user, password_in(step, "httpPassword")) if user else None
    proxy = f"http://{host}:{to_int(step.resolve(options.text('proxyPort')), 8080)}" if host else None
    limits = (step.resolve(options.text("socketTimeout")), step.settings.variables.get(TIMEOUT_VARIABLE))
    timeout = next((limit for text in limits if (limit := to_int(text, 0)) > 0), DEFAULT_TIMEOUT) / 1000
    if is_rest and proxy:
        return ClientSettings(timeout, False, proxy=proxy, proxy_login=login if login and login[1] else None)
    return ClientSettings(timeout, not is_rest, login, proxy)


def lookup_pairs(step: Step, lines: Sequence[Element], resolves: bool = True) -> Named:
    names = [line.text("parameter") or "" for line in lines]
    return [
        (step.resolve(name) if resolves else name, line.text("name")) for name, line in zip(names, lines, strict=True)
    ]


def call_for_each_row(
    step: Step,
    make_call: Callable[[Any], WebCall],
    named: tuple[Named, Named, Named],
    method: Expression = NULL_TEXT,
    body_field: str | None = None,
) -> Stream:
    """Nothing shows that a call changes nothing, so each is a `Write`: made once, and in order."""
    rows, options, (resource,) = step.input, step.options, called_url(step)
    url = as_string(rows[resource.name]) if resource.from_field else constant(step.resolve(options.text("url")))
    body = as_string(rows[body_field]) if body_field else NULL_TEXT
    values = [as_string(rows[field]) for pairs in named for _, field in pairs]
    call = make_call(tuple([name for name, _ in pairs] for pairs in named))
    kinds = [kind for _, kind in _RESULTS]
    rows, columns = for_each_row(rows, Write, call, [url, method, body, *values], kinds, [resource], ("urllib3",))
    for (tag, kind), column in zip(_RESULTS, columns, strict=True):
        name = options.text(f"result/{tag}")
        if name := name if (tag, step.definition.type) == ("name", "HTTP") else step.resolve(name):
            rows = rows.append(
                step.new_field(name, kind, **({"length": 10, "precision": 0} if kind is INTEGER else {})), column
            )
    return rows
