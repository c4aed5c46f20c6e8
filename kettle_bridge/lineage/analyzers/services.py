"""HTTP and REST calls, and Kafka."""

from kettle_bridge.lineage.analysis.locations import service_properties
from kettle_bridge.lineage.analysis.output_fields import Link, links_from
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.registry import analyzes_steps

# Lists of what is sent: the path, the tag that names the field, and the tag with the name that it is sent under.
_SENT = (
    ("lookup/arg", "name", "parameter"),
    ("lookup/query", "name", "parameter"),
    ("lookup/header", "name", "parameter"),
    ("parameters/parameter", "field", "name"),
    ("matrixParameters/matrixParameter", "field", "name"),
    ("headers/header", "field", "name"),
)
_RESULTS = {"name": "String", "code": "Integer", "response_time": "Integer", "response_header": "String"}


@analyzes_steps("HTTP", "HTTPPOST", "Rest")
def web_service(step: StepAnalysis) -> None:
    options = step.options
    in_field = options.flag("urlInField")
    properties = service_properties(step.named_by("urlField") if in_field else step.option("url"))
    method = "POST" if step.type == "HTTPPOST" else (step.option("method") or "GET").upper()
    sends = options.flag("dynamicMethod") or method not in ("GET", "HEAD", "OPTIONS")
    sent = [(each.text(field), each.text(name)) for path, field, name in _SENT for each in options.all(path)]
    if sends:
        sent.append((options.text("bodyField") or options.text("requestEntity"), "body"))
        written = step.destination(**properties)
        for name, parameter in sent:
            step.write(name, written, parameter)
    asking = [name for name, _ in sent] + [options.text("urlField") if in_field else None]
    asking.append(options.text("methodFieldName") if options.flag("dynamicMethod") else None)
    request = [link for field in step.fields(asking) for link in links_from(field, f"HTTP {method}", "conditional")]
    service = None if sends else step.source(**properties)
    for tag in (tag for tag in _RESULTS if options.text(f"result/{tag}")):
        answer = [Link(service.column("body" if tag == "name" else tag))] if service else []
        step.add(options.text(f"result/{tag}"), [*answer, *request], _RESULTS[tag], f"HTTP {method}")


@analyzes_steps("KafkaProducerOutput")
def kafka_producer(step: StepAnalysis) -> None:
    topic = step.destination()
    step.write(step.options.text("keyField"), topic, "key")
    step.write(step.options.text("messageField"), topic, "message")
