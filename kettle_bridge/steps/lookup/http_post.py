"""HTTP Post."""

from functools import partial

from kettle_bridge.connectors.files.staging import content_at
from kettle_bridge.connectors.web.calls import HttpPost
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.web import WEB_TRAITS, call_for_each_row, called_url, client_settings, lookup_pairs
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.conversion import codec_for


def _resources(step: Step) -> list[Resource]:
    field = step.resolve(step.options.text("requestEntity")) if step.options.flag("postafile") else None
    return called_url(step) + ([Resource(Access.READ, "file", field, from_field=True)] if field else [])


@step_type(
    "HTTPPOST",
    "HTTP Post",
    error_code="HTTPPOST001",
    limits="Logins other than Basic.",
    traits=WEB_TRAITS,
    resources=_resources,
)
def http_post(step: Step) -> Stream:
    options = step.options
    encoding, body = (step.resolve(options.text(tag)) for tag in ("encoding", "requestEntity"))
    codec_for(encoding)
    headers, parameters = (
        lookup_pairs(step, [line for line in options.all("lookup/arg") if line.flag("header") == is_header])
        for is_header in (True, False)
    )
    read_file = content_at if options.flag("postafile") else None
    call = partial(HttpPost, client_settings(step), encoding=encoding, has_body=bool(body), read_file=read_file)
    named = headers, parameters, lookup_pairs(step, options.all("lookup/query"))
    return call_for_each_row(step, call, named, body_field=body)
