"""What a transformation or job needs of PDI, fixed at loading and carried to every worker."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.install import Install, PdiNotFoundError, find_install, user_folder
from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.secrets import secrets_in
from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.documents.variables import internal_variables, read_properties
from kettle_bridge.documents.xml import parse, read_source
from kettle_bridge.engines.pdi import batches
from kettle_bridge.engines.pdi.jvm import py4j_jar
from kettle_bridge.engines.pdi.runtime import Launch, Runtime, borrow
from kettle_bridge.errors import KettleBridgeError

# Every JVM has these of its own. They reach steps as variables.
_JAVA_PROPERTIES = ("java.io.tmpdir", "user.home", "user.dir", "file.separator", "path.separator", "line.separator")


@dataclass(frozen=True)
class Configuration:
    settings: Settings
    install: Install
    java: str | None = None
    java_options: tuple[str, ...] = ()
    # A Spark worker has py4j's Python half, but often not its jar.
    spare_py4j_jar: bytes | None = field(default=None, repr=False)
    # Those stored on the loading machine, since a worker may lack the libraries that read its own.
    stored_secrets: tuple[str, ...] = field(default=(), repr=False)

    def __getstate__(self) -> dict[str, object]:
        jar = None if self.spare_py4j_jar else py4j_jar()
        return {
            **vars(self),
            "spare_py4j_jar": jar.read_bytes() if jar else self.spare_py4j_jar,
            "stored_secrets": self.stored_secrets or _stored_secrets(self.install, self.settings.variables),
        }

    @contextmanager
    def runtime(self) -> Iterator[Runtime]:
        environment = self.settings.environment
        properties = [item for item in self.settings.properties.items() if item[0] not in _JAVA_PROPERTIES]
        launch = Launch(
            self._install_here(),
            environment.locale,
            environment.timezone,
            tuple(properties),
            self.java,
            self.java_options,
        )
        with borrow(launch, self.spare_py4j_jar) as runtime:
            own = _stored_secrets(launch.install, self.settings.variables)
            runtime.jvm.secrets |= {*self.settings.secrets, *self.stored_secrets, *own}
            yield runtime

    def variables(self, document: TransformationDocument | JobDocument) -> list[tuple[str, str]]:
        """The variables and parameters to set. PDI sets those for the file's own name and folder, wherever it lies."""
        kind = "Job" if isinstance(document, JobDocument) else "Transformation"
        own = internal_variables(document.path, document.name, kind)
        return [item for item in self.settings.variables.items() if item not in own.items()]

    def _install_here(self) -> Install:
        """The PDI found at loading or, on a worker that has it elsewhere, the one at its own KETTLE_HOME."""
        try:
            return find_install(self.install.folder)
        except PdiNotFoundError:
            if not os.environ.get("KETTLE_HOME"):
                raise
            return find_install()


def _stored_secrets(install: Install, variables: Mapping[str, str]) -> tuple[str, ...]:
    """The passwords that PDI finds by itself, in shared connections and JNDI names."""
    shared = user_folder() / "shared.xml"
    jndi = variables.get("KETTLE_JNDI_ROOT") or os.environ.get("KETTLE_JNDI_ROOT") or install.folder / "simple-jndi"
    root, named = Element(""), dict(variables)
    with suppress(KettleBridgeError, ImportError):  # PDI says what is wrong with a file that it needs.
        root = parse(read_source(shared), shared.name, "sharedobjects")
    with suppress(KettleBridgeError, ImportError):
        named |= read_properties(Path(jndi, "jdbc.properties"))
    return secrets_in(root, named)


def encode_variables(variables: list[tuple[str, str]]) -> bytes:
    """Sort Rows spills into java.io.tmpdir, so a worker that lacks the loading machine's keeps its own."""
    return batches.encode_text([item for item in variables if item[0] != "java.io.tmpdir" or os.path.isdir(item[1])])
