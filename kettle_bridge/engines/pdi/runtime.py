"""PDI started in a JVM, once per process and set of JVM-wide settings, and lent to one run after another."""

import atexit
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from kettle_bridge.documents.install import Install, user_folder
from kettle_bridge.documents.java_options import chosen_options, system_properties
from kettle_bridge.engines.pdi import batches
from kettle_bridge.engines.pdi.jvm import JavaError, Jvm, py4j_jar
from kettle_bridge.engines.pdi.messages import condense
from kettle_bridge.errors import KettleBridgeError

# A small fixed young generation keeps memory flat, and one collector thread suits one JVM per worker.
DEFAULT_JAVA_OPTIONS = "-Xms256m -Xmx2048m -Xmn128m -XX:+UseSerialGC"
_IDLE_JVMS_KEPT = 2
_HELPERS = ("Batch", "Fields", "Source", "Sink", "Supervisor", "IdleDetector", "Run", "Results", "WholeRun", "Bridge")
_OPENED_PACKAGES = (
    "java.io java.lang java.lang.reflect java.math java.net java.nio java.security java.time java.util "
    "java.util.concurrent sun.net.www.protocol.file sun.net.www.protocol.ftp sun.net.www.protocol.http "
    "sun.net.www.protocol.https sun.net.www.protocol.jar sun.nio.ch sun.reflect.misc"
)
# These come first on the class path. The install's own would write logs/pdi.log into the working directory.
_QUIET_LOGGING = {
    "log4j2.xml": '<Configuration><Appenders><Console name="out"/></Appenders><Loggers>'
    '<Logger name="org.pentaho.di.trans.Trans" level="off"/><Logger name="org.pentaho.di.job.Job" level="off"/>'
    '<Root level="error"><AppenderRef ref="out"/></Root></Loggers></Configuration>',
    "log4j.xml": '<!DOCTYPE log4j:configuration SYSTEM "log4j.dtd">'
    '<log4j:configuration xmlns:log4j="http://jakarta.apache.org/log4j/" threshold="off"/>',
}


@dataclass(frozen=True)
class Launch:
    """All that is fixed when a JVM starts. PDI keeps locale and time zone in static fields, so they are among it."""

    install: Install
    locale: str
    timezone: str
    properties: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    java: str | None = None
    java_options: tuple[str, ...] = ()

    def java_command(self) -> str:
        """The `java` option may name the program or its home."""
        if self.java is None:
            return self.install.java()
        return shutil.which("java", path=Path(self.java, "bin")) or self.java


class Plugin(NamedTuple):
    kind: str  # "step" or "entry"
    id: str
    writes: bool  # whether PDI lists it under Output or Bulk loading
    built_in: bool


class Runtime:
    """A JVM in which PDI is initialised. `bridge` is its `kettlebridge.Bridge`."""

    def __init__(self, launch: Launch, spare_py4j_jar: bytes | None) -> None:
        self.borrowers = 0
        self.must_restart = False
        java = launch.java_command()
        scratch = Path(tempfile.mkdtemp(prefix="kettle-bridge-pdi-"))
        try:
            class_path = [_write_home(launch, scratch), *launch.install.class_path(), _py4j(scratch, spare_py4j_jar)]
            command = [java, *_java_options(launch)]
        except BaseException:
            shutil.rmtree(scratch)
            raise
        try:
            self.jvm = Jvm(command, class_path, scratch, _environment(scratch))
            self.bridge = self._initialise()
        except JavaError as error:
            raise KettleBridgeError(
                f"The PDI in {launch.install.folder} could not be started with {java}: {condense(str(error))}"
            ) from None

    @cached_property
    def plugins(self) -> list[Plugin]:
        with self.jvm.calling():
            return [Plugin(*row) for row in batches.decode_rows(self.bridge.plugins())]

    def plugin(self, kind: str, id: str) -> Plugin | None:
        return self._plugins_by_id.get((kind, id.lower()))

    @cached_property
    def _plugins_by_id(self) -> dict[tuple[str, str], Plugin]:
        return {(plugin.kind, plugin.id.lower()): plugin for plugin in self.plugins}

    def finish(self, run: Any) -> None:
        """Ends a `Run` or `WholeRun`. If it will not halt, the JVM is ended once no other run uses it."""
        must_restart, self.must_restart = self.must_restart, True
        if self.jvm.alive:
            with self.jvm.calling():
                halted = run.close()
            self.jvm.release(run)
            self.must_restart = must_restart or not halted

    def _initialise(self) -> Any:
        try:
            bridge_class = [self.jvm.compile_helper(name) for name in _HELPERS][-1]
            with self.jvm.calling():
                bridge = bridge_class.newInstance()
                bridge.init()
        except BaseException:
            self.jvm.kill()
            raise
        return bridge


_runtimes: dict[tuple[object, ...], Runtime] = {}
_lock = threading.RLock()


@contextmanager
def borrow(launch: Launch, spare_py4j_jar: bytes | None = None) -> Iterator[Runtime]:
    """The running PDI for these settings, started if need be."""
    key = (launch, os.getcwd(), launch.java_command(), os.environ.get("PENTAHO_DI_JAVA_OPTIONS"))
    with _lock:
        runtime = _runtimes.pop(key, None)
        if runtime is None or not runtime.jvm.alive:
            if runtime:
                runtime.jvm.kill()
            _close_idle(keep=_IDLE_JVMS_KEPT - 1)
            runtime = Runtime(launch, spare_py4j_jar)
        _runtimes[key] = runtime
        if not runtime.borrowers:
            with runtime.jvm.calling():
                runtime.bridge.reset()
        runtime.borrowers += 1
    try:
        yield runtime
    finally:
        with _lock:
            runtime.borrowers -= 1
            if runtime.must_restart and not runtime.borrowers:
                runtime.jvm.kill()


@atexit.register
def close_idle() -> None:
    """Ends every JVM that no run is using."""
    with _lock:
        _close_idle(keep=0)


def _close_idle(keep: int) -> None:
    idle = [key for key, runtime in _runtimes.items() if not runtime.borrowers]
    for key in idle[: max(0, len(idle) - keep)]:
        _runtimes.pop(key).jvm.kill()


def _forget_after_fork() -> None:
    global _lock
    _lock = threading.RLock()
    while _runtimes:
        _runtimes.popitem()[1].jvm.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)


def _java_options(launch: Launch) -> list[str]:
    language, _, country = launch.locale.replace("-", "_").partition("_")
    install = launch.install
    given = dict(launch.properties)
    defaults = {
        "java.awt.headless": "true",
        "KETTLE_PLUGIN_BASE_FOLDERS": ",".join(map(str, install.plugin_folders())) or str(install.folder / "plugins"),
        "KETTLE_JNDI_ROOT": os.environ.get("KETTLE_JNDI_ROOT") or str(install.folder / "simple-jndi"),
    }
    zone = re.sub(r"^(UTC?)?(?=[+-])", "GMT", launch.timezone)
    fixed = {"user.language": language, "user.country": country, "user.timezone": zone, "kettlebridge.timezone": zone}
    chosen = chosen_options(launch.java_options) or DEFAULT_JAVA_OPTIONS.split()
    # A -D option wins over the kettle.properties that we write, where a variable may have replaced its value.
    system = system_properties(launch.java_options)
    replaced = {name: given[name] for name, value in system.items() if given.get(name, value) != value}
    return [
        *(f"-D{name}={value}" for name, value in defaults.items() if name not in given),
        f"-Dfile.encoding={given.get('file.encoding', 'UTF-8')}",
        *chosen,
        *(f"-D{name}={value}" for name, value in (replaced | fixed).items()),
    ]


def _environment(scratch: Path) -> dict[str, str]:
    # Java 8 would reject these options, and does not read this variable.
    modern = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED_PACKAGES.split()]
    modern += ["-Djava.locale.providers=COMPAT,SPI", os.environ.get("JDK_JAVA_OPTIONS", "")]
    return {**os.environ, "KETTLE_HOME": str(scratch), "JDK_JAVA_OPTIONS": " ".join(modern)}


def _write_home(launch: Launch, scratch: Path) -> Path:
    """Gives PDI a private `.kettle`, and returns a folder of resources that override the install's."""
    home, classes = scratch / ".kettle", scratch / "classes"
    home.mkdir()
    classes.mkdir()
    lines = (f"{_escaped(name)}={_escaped(value)}\n" for name, value in launch.properties)
    (home / "kettle.properties").write_text("".join(lines), "ascii")
    if (user_folder() / "shared.xml").is_file():
        shutil.copy(user_folder() / "shared.xml", home)
    for name, text in _QUIET_LOGGING.items():
        (classes / name).write_text(text, "ascii")
    # Karaf, which these start in some builds, keeps its cache inside the install.
    for name in ("kettle-lifecycle-listeners.xml", "kettle-registry-extensions.xml"):
        if (launch.install.folder / "classes" / name).is_file():
            tree = ElementTree.parse(launch.install.folder / "classes" / name)
            tree.getroot()[:] = [entry for entry in tree.getroot() if ".osgi." not in entry.findtext("classname", "")]
            tree.write(classes / name)
    return classes


def _escaped(text: str) -> str:
    units = memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]
    return "".join(f"\\u{unit:04x}" for unit in units)


def _py4j(scratch: Path, spare: bytes | None) -> Path:
    if jar := py4j_jar():
        return jar
    if spare is None:
        raise KettleBridgeError("The jar of py4j was not found. Install py4j here with: pip install py4j")
    (scratch / "py4j.jar").write_bytes(spare)
    return scratch / "py4j.jar"
