"""What all commands share: the options that load a transformation, and how a command ends."""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.errors.masking import masked, without_secrets
from kettle_bridge.jdk.environment import RHINO_VERSIONS

if TYPE_CHECKING:
    from kettle_bridge.api.transformation import Transformation


class _Once(argparse.Action):
    """For a flag that looks as if it could be repeated."""

    _filled: argparse.Namespace | None = None  # Not noted in the namespace, whose options are passed on to workers.

    def __call__(self, parser: argparse.ArgumentParser, namespace: Any, value: Any, flag: str | None = None) -> None:
        if self._filled is namespace and getattr(namespace, self.dest) != value:
            advice = "Name further inputs as --input STEP=FILE" if self.dest == "input_step" else "Run it once for each"
            parser.error(f"{flag} may be given only once. {advice}.")
        setattr(namespace, self.dest, value)
        self._filled = namespace


def add_setting_options(parser: argparse.ArgumentParser) -> None:
    """The options of anything that reads a `.ktr` or `.kjb`."""
    add = parser.add_argument
    add("-p", "--parameter", action="append", type=name_and_value, default=[], metavar="NAME=VALUE")
    add("--variable", action="append", type=name_and_value, default=[], metavar="NAME=VALUE")
    pairs: dict[str, Any] = {"action": "append", "type": name_and_value, "default": []}
    add("--connection", **pairs, metavar="NAME=URL", help="in place of the file's own database connection")
    add("--table", **pairs, metavar="NAME=FILE", help="CSV, Parquet or JSON Lines in place of a looked-up table")
    add("--repository", metavar="FOLDER", help="a file repository, or an export of one")
    add("--locale", help="Java's locale, such as de_DE (default: en_US)")
    add("--memory-limit", metavar="SIZE", help="past it, rows spill to disk (default: a third of the memory)")
    add("--timezone", help="such as Europe/Berlin (default: this machine's)")


def replacements(arguments: argparse.Namespace) -> dict[str, Any]:
    """What the options put in place of the file's connections, tables and repository, as keyword arguments."""
    return {
        "connections": dict(arguments.connection),
        "tables": dict(arguments.table),
        "repository": arguments.repository,
    }


def add_pdi_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--kettle-home", metavar="FOLDER", help="PDI's data-integration folder (default: $KETTLE_HOME)")
    add("--java", metavar="PATH", help="the Java that runs PDI")
    add("--java-option", action="append", default=[], metavar="OPTION", help="as in --java-option=-Xmx4g")
    add("--rhino", choices=RHINO_VERSIONS, help="the JavaScript engine to match (default: your PDI's, or 1.7R3)")


def java_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options of `add_pdi_options` that `settings_for` takes by keyword."""
    return {"java_options": arguments.java_option, "rhino": arguments.rhino}


def add_load_options(parser: argparse.ArgumentParser, engine: bool = True) -> None:
    add = parser.add_argument
    add(
        "--input-step",
        action=_Once,
        metavar="STEP",
        default="INPUT",
        help="the step that the rows replace (default: INPUT)",
    )
    add(
        "--output-step",
        action=_Once,
        metavar="STEP",
        default="OUTPUT",
        help="the step to read rows from (default: OUTPUT)",
    )
    if engine:
        add("--engine", choices=("auto", "arrow", "pdi"), default="auto")
    add_setting_options(parser)
    add("--bignumber", type=_bignumber, default=(38, 18), metavar="P,S|text", help="type of computed BigNumbers")
    add(
        "--partitioning",
        action="append",
        type=name_and_value,
        default=[],
        metavar="STEP=row|KEY,...",
        help="declare that a script or plugin goes row by row, or is keyed by these fields",
    )
    add_pdi_options(parser)


def load_from(arguments: argparse.Namespace, **overrides: Any) -> "Transformation":
    """Load `arguments.transformation` with the options of `add_load_options`."""
    from kettle_bridge.api.transformation import Transformation

    options = {
        "input_step": arguments.input_step,
        "output_step": arguments.output_step,
        "engine": getattr(arguments, "engine", "auto"),
        "parameters": dict(arguments.parameter),
        "variables": dict(arguments.variable),
        "locale": arguments.locale,
        "timezone": arguments.timezone,
        "memory_limit": arguments.memory_limit,
        "bignumber": arguments.bignumber,
        "partitioning": {step: keys if keys == "row" else keys.split(",") for step, keys in arguments.partitioning},
        "kettle_home": arguments.kettle_home,
        "java": arguments.java,
        **java_settings(arguments),
        **replacements(arguments),
    }
    return Transformation.load(arguments.transformation, **(options | overrides))


def run_command(command: Callable[[], int | None]) -> int:
    """The command's exit status. A user's mistake is a message on standard error, not a traceback."""
    try:
        with _unwinding_on_signals(), without_secrets():
            status = command() or 0
            sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes again at exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (KettleBridgeError, OSError) as error:
        print(f"error: {masked(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        return 128 + (interrupt.number if isinstance(interrupt, Terminated) else signal.SIGINT)
    return status


class Terminated(KeyboardInterrupt):
    """SIGTERM or the like. It unwinds as Ctrl-C does, so that partial files and open transactions are undone."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    # One that is ignored, as under nohup, or that the calling program handles, is left alone.
    taken = [number for number in numbers if is_main and signal.getsignal(number) == signal.SIG_DFL]

    def terminate(number: int, _: object) -> None:
        for each in taken:  # `timeout` and schedulers send a second one, which must not cut the clean-up short.
            signal.signal(each, lambda *_: None)
        raise Terminated(number)

    for number in taken:
        signal.signal(number, terminate)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError("write it as NAME=VALUE")
    return name, value


def _bignumber(text: str) -> tuple[int, ...] | str:
    try:
        return text if text == "text" else tuple(map(int, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError("write PRECISION,SCALE, such as 38,18, or text") from None
