"""Names the steps and job entries for which the user's PDI has no plugin."""

from collections.abc import Iterable

from kettle_bridge.documents.job import JobDocument, JobEntry
from kettle_bridge.documents.transformation import StepDocument
from kettle_bridge.engines.pdi.referenced_files import Document
from kettle_bridge.engines.pdi.runtime import Runtime
from kettle_bridge.errors import UnsupportedError


def missing_plugins(
    runtime: Runtime, document: Document, parts: Iterable[StepDocument | JobEntry], inner: Iterable[Document] = ()
) -> list[UnsupportedError]:
    """For these `parts` of the document, and for the documents that they run."""
    used = [(document, part) for part in parts] + [(other, part) for other in inner for part in wired_parts(other)]
    return [
        UnsupportedError(
            f"{owner.file}: {kind} '{part.name}': your PDI has no plugin '{part.type}'. "
            "Install it in the plugins folder; `kettle-bridge doctor` lists those that PDI finds.",
            part.type,
        )
        for owner, part in used
        if not runtime.plugin(kind := "entry" if isinstance(part, JobEntry) else "step", part.type)
    ]


def wired_parts(document: Document) -> list[StepDocument | JobEntry]:
    wired = {name for hop in document.hops if hop.enabled for name in (hop.source, hop.target)}
    parts = document.entries if isinstance(document, JobDocument) else document.steps
    return [part for name, part in parts.items() if name in wired]
