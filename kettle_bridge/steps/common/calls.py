"""The file that a Mapping, an executor or Metadata Injection calls."""

from collections.abc import Iterator

from kettle_bridge.documents.references import called_name, load_called
from kettle_bridge.documents.repository import Document
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import KettleBridgeError, UnsupportedError
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.steps.context import Step


def called_file(step: Step, kind: str) -> Document:
    try:
        return load_called(step.options, kind, step.resolve, step.document, step.settings.repository)
    except UnsupportedError:
        raise
    except KettleBridgeError as error:
        raise step.error(str(error).removeprefix(f"{step.origin}: ")) from None


def called_transformation(step: Step) -> TransformationDocument:
    document = called_file(step, "transformation")
    assert isinstance(document, TransformationDocument)
    return document


def call_resources(step: Step, kind: str = "transformation") -> Iterator[Resource]:
    yield Resource(Access.CALL, kind, called_name(step.options, step.resolve, bool(step.settings.repository))[0])
