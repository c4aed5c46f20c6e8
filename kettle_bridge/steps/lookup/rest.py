"""REST Client."""

from functools import partial

from kettle_bridge.connectors.web.calls import RestCall
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.text_fields import constant
from kettle_bridge.steps.common.web import WEB_TRAITS, Named, call_for_each_row, called_url, client_settings
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type

_MEDIA_TYPES = {
    "XML": "application/xml",
    "JSON": "application/json",
    "OCTET STREAM": "application/octet-stream",
    "XHTML": "application/xhtml+xml",
    "FORM URLENCODED": "application/x-www-form-urlencoded",
    "ATOM XML": "application/atom+xml",
    "SVG XML": "application/svg+xml",
    "TEXT XML": "text/xml",
}


@step_type(
    "Rest",
    "REST Client",
    error_code="Rest001",
    limits="A Java trust store.",
    traits=WEB_TRAITS,
    resources=called_url,
)
def rest_client(step: Step) -> Stream:
    options = step.options
    if step.resolve(options.text("trustStoreFile")):
        message = "a Java trust store is not supported; clear it, and name the certificates in SSL_CERT_FILE"
        raise step.unsupported(message, "trust store")
    # The method as it is written decides what is sent, even where a field gives the real one.
    written = options.text("method")
    has_body, has_parameters = written in ("POST", "PUT", "PATCH"), written in ("POST", "PUT", "PATCH", "DELETE")
    if options.flag("dynamicMethod"):
        method = as_string(step.input[step.resolve(options.text("methodFieldName"))])
    else:
        method = constant(step.resolve(written))
    query, matrix = (
        _pairs(step, path) if has_parameters else ()
        for path in ("parameters/parameter", "matrixParameters/matrixParameter")
    )
    media_type = _MEDIA_TYPES.get(options.text("applicationType") or "", "text/plain")
    call = partial(RestCall, client_settings(step, is_rest=True), media_type=media_type)
    body = step.resolve(options.text("bodyField")) if has_body else None
    return call_for_each_row(step, call, (_pairs(step, "headers/header"), query, matrix), method, body)


def _pairs(step: Step, path: str) -> Named:
    return [
        (step.resolve(line.text("name") or ""), step.resolve(line.text("field"))) for line in step.options.all(path)
    ]
