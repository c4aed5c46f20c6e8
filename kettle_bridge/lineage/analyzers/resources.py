"""Turns the resources that a step or job entry declares into datasources."""

import re
from collections.abc import Collection, Iterable

from kettle_bridge.lineage.analysis.base import Analysis
from kettle_bridge.lineage.analysis.datasources import Datasource
from kettle_bridge.lineage.analysis.locations import file_properties
from kettle_bridge.lineage.definitions import DATABASE, DESTINATION, FILE, SOURCE
from kettle_bridge.plan.resources import Access, Resource


def name_of(user: Analysis, resource: Resource) -> str:
    """A name that each row brings is written like a variable with no value."""
    if resource.from_field:
        return f"${{{resource.name} in {user.name}}}"
    return user.resolve(resource.template or resource.name)


def declare(
    user: Analysis, resources: Iterable[Resource], by_default: bool = False, masks: Collection[str | None] = ()
) -> tuple[list[Datasource], list[Datasource]]:
    """The tables and files that are read, and those that are written.

    With `by_default`, a type that has no definition gets the usual one for that kind of datasource.
    """
    found: dict[Access, list[Datasource]] = {Access.READ: [], Access.WRITE: []}
    files_read = set()
    for resource in resources:
        database = user.database(resource.connection) if resource.connection else None
        name, is_read = name_of(user, resource), resource.access is Access.READ
        if resource.access not in found or not name:
            continue
        if resource.kind == "table":
            type, properties = DATABASE, (database or user.database()).table_properties(name)
        elif resource.kind in ("file", "folder") and (is_read or name not in files_read):  # a move removes its source
            type, properties = FILE, file_of(name, masks)
            files_read.update([name] * is_read)
        else:
            continue
        if datasource := user.datasource(SOURCE if is_read else DESTINATION, properties, type, by_default):
            found[resource.access].append(datasource)
    return found[Access.READ], found[Access.WRITE]


def file_of(name: str, masks: Collection[str | None]) -> dict[str, str]:
    """The properties of a file whose name may end with one of the masks, in which a backslash separates nothing."""
    mask = next((mask for mask in masks if mask and name.endswith(f"/{mask}")), None)
    if mask is None:
        return file_properties(name)
    folder, plain = file_properties(name.removesuffix(mask))["path"].rstrip("/"), mask.replace("\\.", ".")
    mask = plain if re.fullmatch(r"[\w .-]+", plain) else mask
    return {"path": f"{folder}/{mask}", "file_name": mask}
