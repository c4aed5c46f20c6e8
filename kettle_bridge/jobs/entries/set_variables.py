from collections.abc import Iterator

from kettle_bridge.errors import KettleBridgeError, RowError
from kettle_bridge.jdk.hash_order import properties_order
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access, Resource

_SCOPES = {
    **dict.fromkeys(("current_job", "valid in the current job"), 1),
    **dict.fromkeys(("parent_job", "valid in the parent job"), 2),
    **dict.fromkeys(("root_job", "valid in the root job"), None),
}


def _resources(entry: Entry) -> Iterator[Resource]:
    if name := entry.text("filename"):
        yield Resource(Access.READ, "file", name)


def _foreseen(entry: Entry) -> Iterator[tuple[str | None, str | None]]:
    try:
        yield from ((name, value or "") for name, value, _ in _assignments(entry))
    except (KettleBridgeError, RowError):
        yield None, None


@entry_type("SET_VARIABLES", "Set Variables", resources=_resources, sets_variables=_foreseen)
def set_variables(entry: Entry) -> None:
    job, assignments = entry.job, _assignments(entry)
    # In a loop, Kitchen first undoes what the entry set in the current job the last time.
    restored = entry.memory.setdefault("restored", set())
    for name in restored:
        job.variables[name] = entry.variables[name] = job.parameters.get(name, "")
    for name, value, scope in assignments:
        levels = _SCOPES.get(scope)
        spaces = [entry.variables, *(each.variables for each in job.ancestry[:levels])]
        for variables in spaces if scope in _SCOPES else (*spaces, job.run.system):
            if value is None:
                variables.pop(name, None)
            else:
                variables[name] = value
        if levels == 1:
            restored.add(name)
        if levels == 2 and job.parent is None:
            raise RowError(f"cannot set '{name}' in the parent job: there is none. Set it in the current job.")
    entry.succeed()


def _assignments(entry: Entry) -> Iterator[tuple[str, str | None, str]]:
    """Name, value and scope. Each is worked out only when it is asked for, since it may use those before it."""
    options, replaces = entry.options, entry.options.flag("replacevars")
    listed: list[tuple[str | None, str | None, str | None]] = []
    if filename := entry.text("filename"):
        listed += [(*item, options.text("file_variable_type")) for item in _properties(entry, filename)]
    for each in options.all("fields/field"):
        if replaces or all(name != each.text("variable_name") for name, _, _ in listed):
            listed.append((each.text("variable_name"), each.text("variable_value"), each.text("variable_type")))
    for name, value, scope in listed:
        if name is None:
            raise RowError("a variable has no name. Give it one.")
        yield (*((entry.resolve(name), entry.resolve(value)) if replaces else (name, value)), (scope or "").lower())  # type: ignore[misc]


def _properties(entry: Entry, filename: str) -> list[tuple[str, str]]:
    import javaproperties

    try:
        found = javaproperties.loads(entry.location(filename).read_bytes().decode(errors="replace"))
    except ValueError as error:
        raise RowError(f"{filename} cannot be read: {error}. Write each backslash in it twice.") from None
    return [(name, found[name]) for name in properties_order(found)]
