"""HTTP Client."""

from functools import partial

from kettle_bridge.connectors.web.calls import HttpGet
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.web import WEB_TRAITS, call_for_each_row, called_url, client_settings, lookup_pairs
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.conversion import codec_for


@step_type(
    "HTTP",
    "HTTP Client",
    error_code="HTTP001",
    limits="Logins other than Basic.",
    traits=WEB_TRAITS,
    resources=called_url,
)
def http_client(step: Step) -> Stream:
    options = step.options
    codec_for(options.text("encoding"))
    headers = lookup_pairs(step, options.all("lookup/header"))
    parameters = lookup_pairs(step, options.all("lookup/arg"), resolves=False)
    call = partial(HttpGet, client_settings(step), encoding=options.text("encoding"))
    return call_for_each_row(step, call, (headers, parameters, ()))
