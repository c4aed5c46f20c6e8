"""A child JVM behind a py4j gateway: loopback only, guarded by a token, and gone when its parent is."""

import os
import shutil
import socket
import subprocess
import threading
import zipfile
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from py4j.java_gateway import GatewayClient, GatewayParameters, JavaGateway, find_jar_path
from py4j.protocol import Py4JJavaError, Py4JNetworkError

from kettle_bridge.engines.pdi.messages import is_stack_frame
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.errors.masking import masking_logger, redact

log = masking_logger("kettle_bridge.pdi")

START_SECONDS = 120
_LINES_KEPT = 15
LONGEST_CLASS_PATH = 20_000  # Windows takes 32,767 characters for a whole command, and PDI has hundreds of jars.
_ONLY_WITH_BOWL = "//Bowl:"  # starts the lines of a helper that are for PDI 11
# The gateway reads its standard input and exits at the end of it, which comes however the parent dies.
_GATEWAY = ("py4j.GatewayServer", "--die-on-broken-pipe", "--enable-auth", "0")


class JavaError(KettleBridgeError):
    """An exception thrown in the JVM. Its text is Java's stack trace."""


class _Disconnected(Exception):
    """Our own gateway no longer answers."""


class _Client(GatewayClient):
    """Sends each command once and logs nothing. py4j's own resends, which could put a batch in twice."""

    def send_command(self, command: str, retry: bool = False, binary: bool = False) -> str:
        try:
            connection = self._get_connection()
            try:
                answer: str = connection.send_command(command)
            except BaseException:
                connection.close()
                raise
        except Py4JNetworkError:
            raise _Disconnected from None
        self._give_back_connection(connection)
        return answer

    def _create_connection(self) -> Any:
        connection = super()._create_connection()
        connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def disconnect(self) -> None:
        while self.deque:
            self.deque.pop().close()


class Jvm:
    """Starts a JVM with Janino on its class path. It owns `scratch`, and removes it when it ends."""

    def __init__(
        self, command: Sequence[str], class_path: Sequence[Path], scratch: Path, environment: Mapping[str, str]
    ) -> None:
        self.scratch = scratch
        self._parent = os.getpid()
        self._loader: Any = None
        self.secrets: frozenset[str] = frozenset()  # kept out of the log
        self._last_lines: deque[str] = deque(maxlen=_LINES_KEPT)
        self._announced = threading.Event()
        self._port_and_token: list[str] = []
        try:
            self._process = subprocess.Popen(
                [*command, "-cp", _class_path_option(class_path, scratch), *_GATEWAY],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                env=environment,
                start_new_session=True,  # Ctrl-C is for Python, which stops the run and keeps the JVM.
            )
        except OSError as error:
            shutil.rmtree(scratch, ignore_errors=True)
            raise KettleBridgeError(f"Java could not be started as {command[0]}: {error.strerror}.") from None
        self._reader = threading.Thread(target=self._read_output, name="kettle-bridge JVM log", daemon=True)
        self._reader.start()
        try:
            self._connect()
        except BaseException:
            self.kill()
            raise

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def compile_helper(self, name: str) -> Any:
        """Compiles one of the classes in `java/`, and returns it."""
        source = resources.files(__package__).joinpath("java").joinpath(f"{name}.java").read_text("utf-8")
        with self.calling():
            if _ONLY_WITH_BOWL in source and self.view.java.lang.ClassLoader.getSystemResource(
                "org/pentaho/di/core/bowl/Bowl.class"
            ):
                source = source.replace(_ONLY_WITH_BOWL, "")
        return self.compile(source, f"kettlebridge.{name}")

    def compile(self, source: str, name: str) -> Any:
        """Compiles a class, which sees those compiled before it, and returns it."""
        with self.calling():
            compiler = self.view.org.codehaus.janino.SimpleCompiler()
            compiler.setParentClassLoader(self._loader)
            compiler.cook(source)
            self._loader = compiler.getClassLoader()
            return self.view.java.lang.Class.forName(name, True, self._loader)

    def release(self, java_object: Any) -> None:
        """Lets the JVM collect an object that Python no longer needs."""
        with self.calling():
            self._gateway.detach(java_object)

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Turns what py4j raises inside the block into errors of ours."""
        try:
            yield
        except Py4JJavaError as error:
            if error.java_exception._gateway_client is not self._client:
                raise  # The host's, such as Spark's, while it made a batch for us.
            raise JavaError(str(error).partition("\n: ")[2]) from None
        except _Disconnected:
            raise self._ended("ended unexpectedly") from None

    def kill(self) -> None:
        if os.getpid() == self._parent:
            self._process.kill()
            self._process.wait()
            self.disown()
            self._reader.join(5)  # for its last lines; a child of the JVM may hold the pipe open
            shutil.rmtree(self.scratch, ignore_errors=True)

    def disown(self) -> None:
        """Lets go of the pipe that keeps the JVM alive. A forked child must, or the JVM would live as long as it."""
        assert self._process.stdin
        self._process.stdin.close()

    def _connect(self) -> None:
        self._announced.wait(START_SECONDS)
        if len(self._port_and_token) < 2:
            raise self._ended("did not start")
        self.port, token = int(self._port_and_token[0]), self._port_and_token[1]
        # Without memory management py4j sends nothing from a finalizer, where a forked child could run it.
        parameters = GatewayParameters("127.0.0.1", self.port, auth_token=token, enable_memory_management=False)
        self._client = _Client(gateway_parameters=parameters)
        self._gateway = JavaGateway(self._client, gateway_parameters=parameters)
        self.view = self._gateway.jvm
        with self.calling():
            self._loader = self.view.java.lang.ClassLoader.getSystemClassLoader()
            self.compile_helper("Lifetime").newInstance().watch(str(self.scratch))
            self._gateway.java_gateway_server.addListener(self.compile_helper("NoDelay").newInstance())
        self._client.disconnect()  # The next call opens a connection that the listener sees.

    def _read_output(self) -> None:
        assert self._process.stdout
        with (
            self._process.stdout as pipe,
            open(pipe.fileno(), errors="replace", encoding="utf-8", closefd=False) as text,
        ):
            for line in map(str.rstrip, text):
                if not self._announced.is_set() and (self._port_and_token or line.isdigit()):
                    self._port_and_token.append(line)
                    if len(self._port_and_token) == 2:
                        self._announced.set()
                elif not line.startswith("NOTE: Picked up"):
                    self._log(redact(line, self.secrets))
        self._announced.set()

    def _log(self, line: str) -> None:
        if not line or is_stack_frame(line):
            log.debug("%s", line)
        else:
            self._last_lines.append(line)
            log.info("%s", line)

    def _ended(self, how: str) -> KettleBridgeError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.kill()
        status = self._process.returncode
        reason = f"killed by signal {-status}" if status < 0 else f"exit status {status}"
        output = "".join(f"\n  {line}" for line in list(self._last_lines))
        return KettleBridgeError(f"PDI's JVM {how} ({reason})." + (f" Its last output:{output}" if output else ""))


def _class_path_option(class_path: Sequence[Path], scratch: Path) -> str:
    """One that is too long goes into the manifest of an empty jar, which works on every Java."""
    listed = os.pathsep.join(map(str, class_path))
    if len(listed) <= LONGEST_CLASS_PATH:
        return listed
    line = "Class-Path: " + " ".join(path.absolute().as_uri() + "/" * path.is_dir() for path in class_path)
    folded = "\n ".join(line[at : at + 70] for at in range(0, len(line), 70))
    with zipfile.ZipFile(scratch / "class-path.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\n{folded}\n")
    return str(scratch / "class-path.jar")


def py4j_jar() -> Path | None:
    """The Java half of py4j, from py4j's own package or from Spark's."""
    found = Path(find_jar_path() or "")
    if found.is_absolute():  # A relative one is whatever lies in the working directory.
        return found
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("py4j") or ():
            if file.suffix == ".jar" and Path(file.locate()).is_file():
                return Path(file.locate())
    spark = os.environ.get("SPARK_HOME")
    return next(Path(spark).glob("jars/py4j*.jar"), None) if spark else None
