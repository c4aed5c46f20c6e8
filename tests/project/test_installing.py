"""The package, installed outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow
import pytest

from kettle_bridge.cli.main import main
from tests.support.manual import ROOT, follow

PIP = (sys.executable, "-m", "pip", "--quiet")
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


def install(requirement, folder):
    """The interpreter of a new environment that has it."""
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    call(*PIP, "--python", folder / "bin" / "python", "install", "--no-deps", "--no-compile", requirement)
    # The dependencies are borrowed. A folder named like this has its own .pth files ignored, so the checkout stays out.
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(str(Path(pyarrow.__file__).parents[1]))
    return folder / "bin" / "python"


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, repository)
    return install(*folder.glob("*.whl"), folder / "env")


@pytest.fixture
def from_git(repository, tmp_path):
    return install(f"git+{repository.as_uri()}", tmp_path / "env")


@pytest.mark.server
def test_the_tutorial_works_from_a_wheel_in_an_empty_folder(from_wheel, tmp_path):
    follow((ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"), tmp_path, from_wheel)


def test_the_example_overwrites_nothing(tmp_path, capsys):
    assert main(["example", str(tmp_path)]) == 1
    assert "exists already" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
@pytest.mark.slow
def test_the_three_commands_run(request, tmp_path, source):
    python = request.getfixturevalue(source)
    (packages,) = python.parents[1].glob("lib/*/site-packages")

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
