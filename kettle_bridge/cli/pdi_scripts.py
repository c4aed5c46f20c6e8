"""`kettle-bridge kitchen` and `kettle-bridge pan`: the flags and exit codes of PDI's scripts."""

import argparse
import logging
import os
import re
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from kettle_bridge.cli import progress
from kettle_bridge.cli.job import add_whole_run_options, execute_with, summarise
from kettle_bridge.cli.options import add_pdi_options, add_setting_options
from kettle_bridge.cli.pdi_flags import PdiFlags, read_flags
from kettle_bridge.documents.element import to_int
from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.repository import Document, document_from, load_from_repository, named_repository
from kettle_bridge.documents.secrets import is_secret_name
from kettle_bridge.documents.variables import local_path
from kettle_bridge.documents.xml import read_source
from kettle_bridge.errors import KettleBridgeError, UnknownFieldError, UnsupportedError
from kettle_bridge.errors.masking import MASK, masked, masking_logger
from kettle_bridge.jobs.common.log_files import log_level

FAILED, NOT_STARTED, VERSION, NOT_LOADED, NOT_SUPPORTED, USAGE = 1, 3, 6, 7, 8, 9

_WITH_VALUES = "file rep dir job trans param level logfile log initialDir".split()
_SWITCHES = "norep listparam version".split()
# They concern PDI's own log buffer, checks and repository server.
_WITHOUT_EFFECT = "user pass trustuser maxloglines maxlogtimeout uuid custom".split()
_SWITCHES_WITHOUT_EFFECT = "safemode metrics".split()
_REFUSED = "listdir listjobs listtrans listrep export exprep zip jarfile stepname copynum".split()
_FLAGS_HELP = """PDI's flags, each also as /file:X, -file:X or -file X:
  -file=FILE             the file to run
  -rep=NAME -dir=FOLDER -{name}=NAME
                         or one in a file repository of repositories.xml; -norep ignores the repository
  -param:NAME=VALUE      a parameter
  -level=LEVEL           Nothing, Error, Minimal, Basic, Detailed, Debug or Rowlevel
  -logfile=FILE          add the log to this file too
  -listparam, -version   show the parameters or the version, and run nothing
Other words are the arguments of Get System Info."""

log = masking_logger("kettle_bridge.cli")


def run(command: str, words: Sequence[str]) -> int:
    kind, name_flag = ("job", "job") if command == "kitchen" else ("transformation", "trans")
    parser = _parser(command, name_flag)
    try:
        flags = read_flags(words, [*_WITH_VALUES, *_WITHOUT_EFFECT], [*_SWITCHES, *_SWITCHES_WITHOUT_EFFECT, *_REFUSED])
        for name in filter(flags.values.__contains__, _REFUSED):
            raise KettleBridgeError(f"-{name} is not supported. Use PDI's own {command}.sh for it.")
    except KettleBridgeError as error:
        return _complain(error, NOT_SUPPORTED)
    # A word with one dash is an argument, whatever option of ours it begins like.
    own, given = parser.parse_known_args([re.sub(r"^-(?!-)", "\0", word) for word in flags.rest])
    given = [word.replace("\0", "-") for word in given]
    if not words:
        parser.print_help()
        return USAGE
    if flags.is_on("version"):
        print(f"kettle-bridge {metadata.version('kettle-bridge')}, in place of PDI 9.4")
        if len(words) == 1:
            return VERSION
    try:
        document = _load(flags, own, kind, flags.values.get(name_flag))
    except KettleBridgeError as error:
        names_something = flags.values.get("file") or flags.values.get(name_flag)
        return _complain(error, FAILED if command == "pan" and names_something else NOT_LOADED)
    if flags.is_on("listparam"):
        _list_parameters(document, flags)
        return NOT_LOADED
    return _execute(document, flags, own, given)


def _parser(command: str, name_flag: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"kettle-bridge {command}",
        usage="%(prog)s -file=FILE [-param:NAME=VALUE]... [OPTION]... [ARGUMENT]...",
        description=_FLAGS_HELP.format(name=name_flag),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,
    )
    parser.add_argument("--help", action="help", help="show this help")
    parser.add_argument("--engine", choices=("auto", "arrow", "pdi"), default="auto")
    add_setting_options(parser)
    add_whole_run_options(parser)
    add_pdi_options(parser)
    return parser


def _load(flags: PdiFlags, own: argparse.Namespace, kind: str, name: str | None) -> Document:
    values = flags.values
    repository = os.environ.get("KETTLE_REPOSITORY") or values.get("rep")
    if repository and not flags.is_on("norep") and not own.repository and (name or not values.get("file")):
        own.repository = named_repository(repository, own.kettle_home)
    if name and own.repository and not flags.is_on("norep"):
        path = f"{values.get('dir', '').rstrip('/')}/{name}"
        if stored := load_from_repository(own.repository, path, kind):
            return stored
        if not values.get("file"):
            raise KettleBridgeError(f"there is no {kind} {path} in the repository {own.repository}. Check the name.")
    if not values.get("file"):
        raise KettleBridgeError(f"no {kind} is named. Pass -file=FILE, or -rep, -dir and its name.")
    file = local_path(values["file"], Path(values.get("initialDir", "")).absolute() / "_")
    return document_from(read_source(file), file, kind)


def _list_parameters(document: Document, flags: PdiFlags) -> None:
    parent = document.root if isinstance(document, JobDocument) else document.root.child("info")
    descriptions = {each.text("name"): each.text("description") for each in parent.all("parameters/parameter")}
    for name, default in sorted(document.parameters.items()):
        value, default = (
            MASK if each and is_secret_name(name) else each for each in (flags.parameters.get(name, ""), default)
        )
        print(
            masked(f"Parameter: {name}={value}{f', default={default}' if default else ''} : {descriptions[name] or ''}")
        )


def _execute(document: Document, flags: PdiFlags, own: argparse.Namespace, given: Sequence[str]) -> int:
    level, log_file = log_level(flags.values.get("level")), flags.values.get("logfile") or flags.values.get("log")
    parameters = {name: value for name, value in flags.parameters.items() if name in document.parameters}
    parameters |= dict(own.parameter)
    result = None
    with progress.shown(level, sys.stdout, log_file and str(local_path(log_file, Path.cwd() / "_"))) as observer:
        for name in flags.parameters.keys() - parameters.keys():
            log.warning("warning: %s declares no parameter '%s', so it is left out, as in PDI.", document.file, name)
        try:
            result, status = execute_with(own, document, parameters, observer, given), 0
        except KettleBridgeError as error:
            log.error("error: %s", error)
            result, status = error.result, _status_of(error, document)
    if result and level <= logging.INFO:
        summarise(result, sys.stdout)
    return status


def _status_of(error: KettleBridgeError, document: Document) -> int:
    if isinstance(error, UnsupportedError):
        return NOT_SUPPORTED
    if isinstance(document, JobDocument) or not error.result or not error.result.runs:
        return FAILED
    # Pan connects before it starts the steps, but looks for fields only once rows come.
    if (
        not error.result.runs[0].steps_started and not isinstance(error, UnknownFieldError)
    ) or ": cannot connect: " in str(error):
        return NOT_STARTED
    return to_int(error.result.variables.get("KETTLE_TRANS_PAN_JVM_EXIT_CODE"), FAILED)


def _complain(error: KettleBridgeError, status: int) -> int:
    print(f"error: {masked(str(error))}", file=sys.stderr)
    return status
