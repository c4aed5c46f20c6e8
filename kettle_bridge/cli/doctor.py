"""`kettle-bridge doctor`: reports the PDI, Java, plugins and hosts on this machine."""

import argparse
import logging
import os
import platform
import shutil
import textwrap
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from kettle_bridge.cli.options import add_pdi_options
from kettle_bridge.documents.install import PdiNotFoundError, find_install, find_java, user_folder
from kettle_bridge.engines.pdi.runtime import Launch, borrow
from kettle_bridge.errors import KettleBridgeError

_HOSTS = {"Spark": "spark-submit", "Pig": "pig", "Hive": "hive"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_pdi_options(parser)


def run(arguments: argparse.Namespace) -> int:
    """Having no PDI is no fault. Naming one that is not there, or does not start, is."""
    logging.getLogger("kettle_bridge.pdi").setLevel(logging.WARNING)
    _show("Python", f"{platform.python_version()}, pyarrow {_version('pyarrow')}, py4j {_version('py4j')}")
    for host, program in _HOSTS.items():
        _show(host, ", ".join(_host_findings(host, program)) or f"not found: no {program} on PATH")
    try:
        _report_pdi(arguments)
    except PdiNotFoundError as error:
        _show("PDI", f"{error} The Arrow engine needs none.")
        _show("Java", arguments.java or _java_or_why_not())
        return int(bool(arguments.kettle_home or os.environ.get("KETTLE_HOME")))
    except KettleBridgeError as error:
        _show("Problem", str(error))
        return 1
    return 0


def _report_pdi(arguments: argparse.Namespace) -> None:
    install = find_install(arguments.kettle_home)
    _show("PDI", f"{install.version} in {install.folder}")
    _show("Rhino", install.rhino or "not found in its lib folder")
    properties = user_folder() / "kettle.properties"
    _show("Properties", str(properties) if properties.is_file() else f"none at {properties}")
    launch = Launch(install, "en_US", "UTC", (), arguments.java, tuple(arguments.java_option))
    with borrow(launch) as runtime, runtime.jvm.calling():
        _show("Java", f"{runtime.jvm.view.java.lang.System.getProperty('java.version')} at {launch.java_command()}")
        for folder in install.plugin_folders():
            names = sorted(child.name for child in folder.iterdir() if child.is_dir())
            _show("Plugins", f"{folder}: {', '.join(names) or 'none'}")
        for kind, title in (("step", "Steps"), ("entry", "Job entries")):
            plugins = [plugin for plugin in runtime.plugins if plugin.kind == kind]
            added = sorted(plugin.id for plugin in plugins if not plugin.built_in)
            _show(title, f"{len(plugins) - len(added)} built in; from plugins: {', '.join(added) or 'none'}")


def _java_or_why_not() -> str:
    try:
        return find_java()
    except KettleBridgeError as error:
        return str(error)


def _host_findings(host: str, program: str) -> Iterator[str]:
    if host == "Spark" and (version := _version("pyspark")):
        yield f"pyspark {version}"
    home = os.environ.get(f"{host.upper()}_HOME")
    if found := (home and shutil.which(program, path=Path(home, "bin"))) or shutil.which(program):
        yield found


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _show(title: str, text: str) -> None:
    lines = textwrap.wrap(text, 100, break_long_words=False, break_on_hyphens=False)
    print(f"{title:13}" + ("\n" + " " * 13).join(lines))
