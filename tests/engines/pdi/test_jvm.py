"""The JVM's life cycle and its token, on a real JVM that has no PDI."""

import logging
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from kettle_bridge import KettleBridgeError
from kettle_bridge.engines.pdi.jvm import JavaError, Jvm
from tests.engines.pdi.support import NUMBERS, ends_soon, load, plain_jvm, text_step
from tests.support.ktr import chain

pytestmark = pytest.mark.server

STUBBORN = """
public class Stubborn extends Thread {
  public void run() { while (true) Thread.yield(); }
  public void hook() { Runtime.getRuntime().addShutdownHook(this); }
}
"""
PARENT = f"""
import sys, time
from tests.engines.pdi.support import plain_jvm
jvm = plain_jvm(sys.argv[1])
jvm.compile({STUBBORN!r}, "Stubborn").newInstance().hook()
print(jvm.pid, flush=True)
time.sleep(100)
"""


@pytest.fixture
def jvm(tmp_path):
    jvm = plain_jvm(tmp_path / "scratch")
    yield jvm
    jvm.kill()


def test_the_gateway_answers_nobody_without_the_token(jvm):
    with socket.create_connection(("127.0.0.1", jvm.port), timeout=30) as stranger:
        stranger.sendall(b"c\nz:java.lang.System\ngetProperty\nsjava.version\ne\n")
        assert not stranger.recv(1000).startswith(b"!y")
    assert jvm._gateway.java_gateway_server.getAddress().isLoopbackAddress()


def test_its_output_goes_to_the_log_without_secrets(jvm, capfd, caplog):
    jvm.secrets |= {"hunter2"}
    with caplog.at_level(logging.INFO, "kettle_bridge.pdi"):
        jvm.view.java.lang.System.out.println("password hunter2 " + "x" * 200_000)
        jvm.kill()
    assert "password *** x" in caplog.text
    assert capfd.readouterr().out == ""


def test_an_exception_leaves_it_usable_and_a_kill_is_a_clear_error(jvm, capfd):
    with pytest.raises(JavaError, match="NumberFormatException"), jvm.calling():
        jvm.view.java.lang.Integer.parseInt("x")
    assert jvm.view.java.lang.Integer.parseInt("7") == 7
    os.kill(jvm.pid, signal.SIGKILL)
    with pytest.raises(KettleBridgeError, match=r"ended unexpectedly \(killed by signal 9\)"), jvm.calling():
        jvm.view.java.lang.Integer.parseInt("7")
    assert not jvm.scratch.exists()
    assert capfd.readouterr().err == ""


def test_it_does_not_outlive_a_killed_parent_even_if_a_shutdown_hook_hangs(tmp_path):
    command = [sys.executable, "-c", PARENT, tmp_path / "scratch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[3]) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    assert ends_soon(pid)
    assert not (tmp_path / "scratch").exists()


def test_a_bad_option_is_reported_in_javas_words(tmp_path):
    with pytest.raises(KettleBridgeError, match=r"(?s)did not start \(exit status 1\).*-Xmxlots"):
        plain_jvm(tmp_path / "scratch", "-Xmxlots")


def test_a_missing_java_is_named(tmp_path):
    with pytest.raises(KettleBridgeError, match="no-such-java"):
        Jvm([str(tmp_path / "no-such-java")], [], tmp_path / "scratch", {})


@pytest.mark.pdi
def test_pdi_starts_with_a_class_path_too_long_for_windows(tmp_path, monkeypatch):
    monkeypatch.setattr("kettle_bridge.engines.pdi.jvm.LONGEST_CLASS_PATH", 0)
    monkeypatch.chdir(tmp_path)  # which takes a new JVM
    ktr = chain(text_step('System.getProperty("java.class.path")'))
    assert load(ktr, tmp_path).run(NUMBERS)["text"][0].as_py().endswith("class-path.jar")
