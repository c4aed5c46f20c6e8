"""HTTP and REST calls, and other steps whose options name the fields that they read and add."""

import re
from dataclasses import dataclass

from kettle_bridge.documents.element import Element
from kettle_bridge.lineage.analysis.draft import Link, links_from
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.registry import analyzes_steps, analyzes_unplanned_steps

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


def service_properties(url: str) -> dict[str, str]:
    """A service is its URL without the login and the query, where keys and passwords go."""
    return {"url": re.sub(r"(?<=://)[^/]*@", "", re.split("[?#]", url.strip())[0]).rstrip("/")}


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


@dataclass(frozen=True)
class _Shape:
    """Paths in the step's XML, with spaces between. A field that is added may have `:Type` after its path."""

    reads: str = ""
    adds: str = ""
    operation: str = ""


_SHAPES = {
    "Abort": _Shape(),
    "BlockingStep": _Shape(),
    "BlockUntilStepsFinish": _Shape(),
    "Delay": _Shape(),
    "ReservoirSampling": _Shape(),
    "WriteToLog": _Shape("fields/field/name"),
    "SampleRows": _Shape(adds="linenumfield:Integer", operation="row_number"),
    "FilesToResult": _Shape("filename_field"),
    "ProcessFiles": _Shape("sourcefilenamefield targetfilenamefield"),
    "ZipFile": _Shape("sourcefilenamefield targetfilenamefield movetofolderfield"),
    "FileExists": _Shape("filenamefield", "resultfieldname:Boolean filetypefieldname", "file exists"),
    "FileLocked": _Shape("filenamefield", "resultfieldname:Boolean", "file locked"),
    "TableExists": _Shape("tablenamefield", "resultfieldname:Boolean", "table exists"),
    "ColumnExists": _Shape("tablenamefield columnnamefield", "resultfieldname:Boolean", "column exists"),
    "WebServiceAvailable": _Shape("urlField", "resultfieldname:Boolean", "service available"),
    "ExecProcess": _Shape(
        "processfield argumentFields/argumentField/argumentFieldName",
        "resultfieldname errorfieldname exitvaluefieldname:Integer",
        "run command",
    ),
    "XSLT": _Shape("fieldname xslfilefield parameters/parameter/field", "resultfieldname", "xslt"),
    "XSDValidator": _Shape("xmlstream xsddefinedfield", "resultfieldname validationmsgfield", "validate"),
    "CreditCardValidator": _Shape("fieldname", "resultfieldname:Boolean cardtype notvalidmsg", "validate"),
    "Mail": _Shape(
        "server port destination destinationCc destinationBCc replyToAddresses replyto replytoname subject comment "
        "contact_person contact_phone attachContentField attachContentFileNameField dynamicFieldname dynamicWildcard"
    ),
    "SystemInfo": _Shape(adds="fields/field/name:", operation="system info"),
    "RandomValue": _Shape(adds="fields/field/name:", operation="random"),
}


def _texts(element: Element, path: str) -> list[str]:
    """Every text at a path, through each repeated element on the way."""
    found = [element]
    for tag in path.split("/"):
        found = [child for each in found for child in each.all(tag)]
    return [each.value for each in found if each.value]


@analyzes_unplanned_steps(*_SHAPES)
def by_shape(step: StepAnalysis) -> None:
    shape = next(shape for type, shape in _SHAPES.items() if type.lower() == step.type.lower())
    read = [name for path in shape.reads.split() for name in _texts(step.options, path)]
    step.use(*read, kind="value")
    for added in shape.adds.split():
        path, colon, type = added.partition(":")
        for name in _texts(step.options, path):
            step.derive(name, read, shape.operation, type=type if colon else "String")


@analyzes_steps("FilesFromResult")
def files_from_result(step: StepAnalysis) -> None:
    step.clear()
    for name in ("type", "filename", "path", "parentorigin", "origin", "comment", "timestamp"):
        step.derive(name, [], "result file", type="Date" if name == "timestamp" else "String")


@analyzes_steps("KafkaProducerOutput")
def kafka_producer(step: StepAnalysis) -> None:
    topic = step.destination()
    step.write(step.options.text("keyField"), topic, "key")
    step.write(step.options.text("messageField"), topic, "message")
