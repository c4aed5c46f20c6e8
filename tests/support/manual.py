"""Runs the code blocks of a page of the manual, in order. The words after a block's fence say how.

`sh` must succeed. `console` has commands after `$ `, each with its output, in which `...` stands for anything.
All `python` blocks run last, as one script. `file=NAME` saves a block instead, and `not-run` leaves it out.
"""

import ast
import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.java import BRIEF_JVM

ROOT = Path(__file__).parents[2]
_UNSET = ("KETTLE_HOME", "PYSPARK_PYTHON", "PYTHONDONTWRITEBYTECODE")
_BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.MULTILINE)


def follow(text, folder, python=sys.executable, prelude=""):
    """Does what the text says in this folder, with that interpreter's commands and no PDI."""
    environment = {name: value for name, value in os.environ.items() if name not in _UNSET} | {
        "PATH": f"{Path(python).parent}:{os.environ['PATH']}",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SUBMIT_OPTS": f"{BRIEF_JVM} -Dspark.ui.enabled=false -Dspark.sql.shuffle.partitions=2",
    }

    def output_of(*command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, cwd=folder, env=environment, encoding="utf-8", **pipes)
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout[-4000:]}"
        return done.stdout.replace(str(folder), "/home/me")

    script = ""
    for language, option, code in _BLOCK.findall(text):
        if language == "python":
            ast.parse(code)
        if option.startswith("file="):
            (folder / option.removeprefix("file=")).write_text(code, encoding="utf-8")
        elif option:
            assert option == "not-run"
        elif language == "python":
            script += code
        elif language == "sh":
            output_of("bash", "-eo", "pipefail", "-c", code)
        elif language == "console":
            for command, shown in _COMMAND.findall(code):
                _assert_shows(shown, output_of("bash", "-eo", "pipefail", "-c", command))
    if script:
        output_of(python, "-c", prelude + script)


def _assert_shows(shown, output):
    shown, output = (re.sub(r"\d+\.\d s\b", "0.0 s", each) for each in (shown, output))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, output, flags), f"The page has:\n{shown}\nIt printed:\n{output}"
