"""The package, installed outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ROW = "fsj-firstname\tjwcdf-name\n"
RESULT = "FSJ-FIRSTNAME jwcdf-name\n"


def call(*arguments, **options):
    return subprocess.run(arguments, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository with the package as it is on disk."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("kettle_bridge", "udfs", "transforms", "examples"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("README.md", "pyproject.toml", "setup.cfg", "setup.py"):
        shutil.copy(ROOT / name, folder)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@localhost commit -qm package"):
        call("git", *command.split(), cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_three_commands_run(repository, tmp_path, source):
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    python, pip = tmp_path / "env" / "bin" / "python", (sys.executable, "-m", "pip", "--quiet")
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
        (requirement,) = tmp_path.glob("*.whl")
    call(*pip, "--python", python, "install", "--no-deps", "--no-compile", requirement)
    # The dependencies are borrowed. A folder named like this has its own .pth files ignored, so the checkout stays out.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def resources(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.*") if "__pycache__" not in path.parts}

    assert resources(ROOT / "kettle_bridge") <= resources(packages / "kettle_bridge")
    assert resources(ROOT / "udfs") <= resources(packages / "kettle_bridge" / "udfs")
    ktr = packages / "kettle_bridge" / "transforms" / "fullname.ktr"
    for command in ("kettle-pig", "kettle-hive"):
        assert call(python.with_name(command), ktr, input=ROW, cwd=tmp_path) == RESULT
    table = "firstname\tlastname\n" + ROW
    output = call(python.with_name("kettle-bridge"), "run", ktr, "--input", "-", input=table, cwd=tmp_path)
    assert output == "fullname\n" + RESULT
