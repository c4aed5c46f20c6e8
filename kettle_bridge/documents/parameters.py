"""The variables and parameters that a called transformation gets from its caller."""

from collections.abc import Iterable, Mapping

from kettle_bridge.documents.references import own_variables
from kettle_bridge.documents.repository import Document
from kettle_bridge.documents.settings import WITHOUT_A_JOB
from kettle_bridge.documents.variables import substitute


def child_variables(
    document: Document, system: Mapping[str, str], caller: Mapping[str, str], inherits: bool
) -> dict[str, str]:
    """Before its parameters. Even one that inherits nothing has the caller's values for the names that it knows."""
    known = {**WITHOUT_A_JOB, **system}
    inherited = {name: value for name, value in caller.items() if inherits or name in known}
    return known | inherited | own_variables(document)


def passed_variables(
    document: Document, passed: Iterable[tuple[str, str | None]], caller: dict[str, str], inherits: bool
) -> dict[str, str]:
    """Its parameters, and the other names that are passed. As in Kettle, the caller keeps the values too.

    A value that is passed empty falls back on the caller's variable of that name, then on the default.
    """
    given = {}
    for name, text in passed:
        given[name] = substitute(text or "", caller)
        if given[name].strip():
            caller[name] = given[name]
    given |= {name: caller[name] for name in (*given, *(document.parameters if inherits else ())) if name in caller}
    return given | {name: given.get(name) or default for name, default in document.parameters.items()}
