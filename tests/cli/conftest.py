from types import SimpleNamespace

import pytest

from kettle_bridge.cli.main import main


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Runs `kettle-bridge` in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
