import signal
import subprocess
import sys

import pytest

from kettle_bridge.cli.options import run_command

WRITES_FOREVER = """
import os, signal, sys, time
from kettle_bridge.cli.options import run_command
from kettle_bridge.connectors.atomic_output import atomic_output

def write():
    with atomic_output("out.csv") as file:
        try:
            file.write(b"half")
            print("writing", flush=True)
            time.sleep(600)
        finally:
            os.kill(os.getpid(), signal.SIGTERM)

signal.signal(signal.SIGHUP, signal.SIG_DFL)
sys.exit(run_command(write))
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_partial_file_even_if_another_follows(tmp_path, number):
    with subprocess.Popen([sys.executable, "-c", WRITES_FOREVER], cwd=tmp_path, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"writing\n"
        assert list(tmp_path.iterdir())
        child.send_signal(number)
        assert child.wait() == 128 + number
    assert not list(tmp_path.iterdir())


def test_the_handler_is_put_back():
    before = signal.getsignal(signal.SIGTERM)
    assert run_command(lambda: 0) == 0
    assert signal.getsignal(signal.SIGTERM) == before
