"""Everything besides the file that decides a run's rows. It is fixed at loading, so that all workers agree."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike, fspath
from typing import Any

from kettle_bridge.documents.install import PdiNotFoundError, find_install
from kettle_bridge.documents.java_options import system_properties
from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.secrets import secrets_in
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.documents.variables import internal_variables, machine_variables
from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.jdk.environment import RHINO_VERSIONS, Environment
from kettle_bridge.jdk.locales import checked_environment
from kettle_bridge.values.results import Result

# The starts of the names of the properties that change what steps do.
_SWITCHES = ("KETTLE_", "file.encoding", "java.locale.", "user.language.", "user.country.", "user.script")
WITHOUT_A_JOB = {
    "Internal.Job.Filename.Directory": "Parent Job File Directory",
    "Internal.Job.Filename.Name": "Parent Job Filename",
    "Internal.Job.Name": "Parent Job Name",
    "Internal.Job.Repository.Directory": "Parent Job Repository Directory",
}


@dataclass(frozen=True)
class Settings:
    environment: Environment
    properties: Mapping[str, str] = field(repr=False)  # system properties and kettle.properties
    parameters: Mapping[str, str] = field(repr=False)  # every declared parameter, with the value in force
    variables: Mapping[str, str] = field(repr=False)  # all that `${NAME}` can name, those two included
    secrets: tuple[str, ...] = field(default=(), repr=False)
    # What the user puts in place of the file's own connections and looked-up tables, by name.
    connections: Mapping[str, Any] = field(default_factory=dict, repr=False)
    tables: Mapping[str, Any] = field(default_factory=dict, repr=False)
    repository: str | None = None  # a file repository or an export of one
    memory_limit: int | None = None  # in bytes
    kettle_home: str | None = None
    # Only in a whole run: what the job entry before left, and the command line's arguments.
    previous: Result | None = field(default=None, repr=False)
    arguments: tuple[str | None, ...] = field(default=(), repr=False)
    passed: tuple[str, ...] = ()  # the variables that a caller gives as parameters, declared or not
    logs_its_job: bool = False  # whether a job above has a logging table, from which PDI takes its batch id

    def with_parameters(self, document: TransformationDocument, parameters: Mapping[str, object]) -> "Settings":
        given = {name: value or document.parameters[name] for name, value in _declared(document, parameters).items()}
        variables = {**self.variables, **given}
        secrets = (*secrets_in(document.root, variables), *self.secrets)
        return replace(self, parameters={**self.parameters, **given}, variables=variables, secrets=secrets)

    def in_timezone(self, timezone: str) -> "Settings":
        return replace(self, environment=checked_environment(replace(self.environment, timezone=timezone)))


def settings_for(
    document: TransformationDocument | JobDocument,
    parameters: Mapping[str, object] | None = None,
    variables: Mapping[str, object] | None = None,
    locale: str | None = None,
    timezone: str | None = None,
    kettle_home: str | None = None,
    *,
    connections: Mapping[str, Any] | None = None,
    tables: Mapping[str, Any] | None = None,
    repository: str | PathLike[str] | None = None,
    java_options: Sequence[str] = (),
    rhino: str | None = None,
    memory_limit: int | str | None = None,
) -> Settings:
    given, extra = _declared(document, parameters), _as_text(variables)
    system = system_properties(java_options)
    # The JVM has its encoding before PDI reads kettle.properties.
    properties = {name: value for name, value in machine_variables(kettle_home).items() if name != "file.encoding"}
    properties |= system
    properties |= {name: extra[name] for name in extra if name.startswith("KETTLE_")}
    in_force = {name: given.get(name) or extra.get(name) or default for name, default in document.parameters.items()}
    kind = "Job" if isinstance(document, JobDocument) else "Transformation"
    visible = WITHOUT_A_JOB | properties | internal_variables(document.path, document.name, kind) | extra | in_force
    if remote := getattr(document, "remote", None):
        folders = ("Internal.Entry.Current.Directory", "Internal.Transformation.Filename.Directory")
        visible |= {name: remote.folder for name in folders if name not in extra}
    environment = Environment(
        locale or _locale_in(system),
        timezone or system.get("user.timezone") or _machine_timezone(),
        tuple(sorted(item for item in properties.items() if item[0].startswith(_SWITCHES))),
        _rhino_version(rhino, kettle_home),
    )
    urls = [url for url in (*(connections or {}).values(), repository) if isinstance(url, str)]
    return Settings(
        checked_environment(environment),
        properties,
        in_force,
        visible,
        secrets_in(document.root, visible, urls),
        dict(connections or {}),
        dict(tables or {}),
        fspath(repository) if repository else None,
        _bytes_in(memory_limit),
        kettle_home=kettle_home,
    )


def _declared(
    document: TransformationDocument | JobDocument, parameters: Mapping[str, object] | None
) -> dict[str, str]:
    given = _as_text(parameters)
    unknown = [name for name in given if name not in document.parameters]
    if unknown:
        raise KettleBridgeError(
            f"{document.file}: declares no parameter {quoted(unknown)}; it declares {quoted(document.parameters)}. "
            "Correct the name, or pass it as a variable."
        )
    return given


def _bytes_in(size: int | str | None) -> int | None:
    if size is None:
        return None
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([KMGT])I?)?B?", str(size).strip().upper())
    count = int(float(found[1]) * 1024 ** " KMGT".index(found[2] or " ")) if found else 0
    if count < 2**20:
        raise KettleBridgeError(f"memory_limit is {size!r}; give at least a megabyte, as in '512MB' or '4GB'.")
    return count


def _locale_in(system: Mapping[str, str]) -> str:
    language, country = system.get("user.language"), system.get("user.region") or system.get("user.country")
    if not language and not country:
        return "en_US"
    return "_".join(filter(None, (language or "en", country, system.get("user.variant"))))


def _rhino_version(given: str | None, kettle_home: str | None) -> str:
    """The one asked for, or else that of the PDI that is found, or else that of PDI 9.4."""
    if given and given not in RHINO_VERSIONS:
        raise KettleBridgeError(f"rhino is '{given}'; use one of {quoted(RHINO_VERSIONS)}.")
    with suppress(PdiNotFoundError):
        given = given or find_install(kettle_home).rhino
    return given or RHINO_VERSIONS[0]


def _as_text(values: Mapping[str, object] | None) -> dict[str, str]:
    return {name: "" if value is None else str(value) for name, value in (values or {}).items()}


def _machine_timezone() -> str:
    import tzlocal

    try:
        tzlocal.reload_localzone()
        return tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError) as error:
        raise KettleBridgeError(f"cannot tell this machine's time zone ({error}). Pass a time zone.") from None
