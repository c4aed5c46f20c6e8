"""`run` for whole files, and `kitchen` and `pan`."""

import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

import pytest

from kettle_bridge.cli.main import main
from tests.support.jobs import call, entry, in_turn, line_of, note, showing, table
from tests.support.ktr import step
from tests.support.sinks import grid, text_file

COMMAND = [sys.executable, "-m", "kettle_bridge"]
ARGUMENT = step("SystemInfo", fields=table({"name": "a", "type": "command line argument 1"}))
FILES = {
    "good.kjb": in_turn(
        call("good.ktr"), entry("WRITE_TO_LOG", logmessage="said", loglevel="Basic"), parameters={"P": "p", "DIR": "."}
    ),
    "false.kjb": in_turn(entry("FILE_EXISTS", filename="gone")),
    "good.ktr": showing("${P}", source=ARGUMENT, parameters={"P": "p", "DIR": "."}),
    "abort.ktr": line_of(grid(), step("Abort", abort_option="ABORT_WITH_ERROR")),
    "nowhere.ktr": line_of(grid(), step("TableOutput", connection="gone", table="t")),
}
STATUSES = [
    ("kitchen", ["-file=false.kjb"], 1),
    ("kitchen", ["-file=gone.kjb"], 7),
    ("kitchen", ["-file=good.kjb", "-listparam"], 7),
    ("kitchen", ["-rep=gone", "-job=x"], 7),
    ("kitchen", ["-version"], 6),
    ("kitchen", [], 9),
    ("pan", ["-file=abort.ktr"], 1),
    ("pan", ["-file=gone.ktr"], 1),
    ("pan", ["-file=nowhere.ktr"], 3),
    ("pan", ["-level=Basic"], 7),
    ("pan", ["-file=good.ktr", "-param:P"], 8),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("KETTLE_HOME", raising=False)
    for name, document in FILES.items():
        document.write(tmp_path / name)


@pytest.mark.parametrize(("command", "words", "status"), STATUSES)
def test_exit_codes(command, words, status):
    assert main([command, *words]) == status


@pytest.mark.parametrize(
    "words",
    [
        ["kitchen", "-file=good.kjb", "-param:P=a=b", "-level=Basic", "-norep", "-x"],
        ["kitchen", "/file:good.kjb", "/param:P=a=b", "/param:P=second", "/param:OTHER=1", "-x"],
        ["pan", "-x", "-file", "good.ktr", "-param", "P=a=b", "-maxloglines=5", "--timezone", "UTC"],
    ],
)
def test_spellings(words):
    assert main(words) == 0
    assert Path("notes.txt").read_text() == "-x|a=b\n"


def test_levels_log_files_and_parameters(capsys):
    assert main(["kitchen", "-file=good.kjb", "-level=Minimal"]) == 0
    assert not capsys.readouterr().out
    assert main(["kitchen", "-file=good.kjb", "-logfile=run.log"]) == 0
    assert re.search(
        r"^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d - WRITE_TO_LOG - said$", Path("run.log").read_text(), re.MULTILINE
    )
    main(["kitchen", "-file=good.kjb", "-listparam", "-param:P=given"])
    assert "Parameter: P=given, default=p : \n" in capsys.readouterr().out


def test_a_job_of_a_named_repository(tmp_path):
    (tmp_path / ".kettle").mkdir()
    listed = f"<repository><name>Files</name><base_directory>{tmp_path}</base_directory></repository>"
    (tmp_path / ".kettle/repositories.xml").write_text(f"<repositories>{listed}</repositories>")
    assert main(["kitchen", "-rep=files", "-user=admin", "-dir=/", "-job=good"]) == 0
    assert Path("notes.txt").exists()


def test_run_takes_a_file_whole_unless_an_end_is_named(capsys):
    line_of(grid(), text_file("out")).write(Path("x.ktr"))
    assert main(["run", "x.ktr", "--variable", "DIR=.", "--output-step", "out"]) == 0
    assert "step 'out' is the output, so it gave its rows and wrote nothing" in capsys.readouterr().err
    assert not Path("out").exists()
    assert main(["run", "x.ktr", "--variable", "DIR=.", "-q"]) == 0
    assert Path("out").exists()
    assert tuple(capsys.readouterr()) == ("", "")


def test_the_summary_has_each_entrys_result_duration_and_rows(capsys):
    assert main(["run", "good.kjb"]) == 0
    out, err = capsys.readouterr()
    assert re.search(r"^good.ktr +success +\d+\.\d s +1$", err, re.MULTILINE)
    assert out.splitlines()[:2] == ["success  START", "success  good.ktr"]


def test_a_terminal_shows_the_running_entry_and_step():
    slow = line_of(grid(), step("Delay", timeout=200, scaletime="milliseconds"))
    slow.write(Path("slow.ktr"))
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    command = [*COMMAND, "run", in_turn(call("slow.ktr", "Slow")).write(Path("x.kjb"))]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs):
        os.close(theirs)
        seen = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while piece := terminal.read(4096):
                seen += piece
    assert b"Slow: Grid 5" in seen
    assert b"starting entry" not in seen


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_rolls_the_entry_back_and_ends_its_processes(number):
    Path("wait.sh").write_text("sleep 600 &\necho $! > child\nmv child started\nwait\n")
    running = step("ExecProcess", processfield="c", resultfieldname="r")
    line_of(grid([["sh wait.sh"]], c="String"), text_file("out"), running).write(Path("x.ktr"))
    job = in_turn(note("kept"), call("x.ktr"), note("never")).write(Path("x.kjb"))
    with subprocess.Popen(
        [*COMMAND, "run", job, "--variable", "DIR=."], preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as run:
        while not Path("started").exists() and run.poll() is None:
            time.sleep(0.05)
        run.send_signal(number)
    assert run.returncode == 128 + number
    assert Path("notes.txt").read_text() == "kept\n"
    assert not [each for each in Path().iterdir() if each.name == "out" or "partial" in each.name]
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", Path("started").read_text().strip()], capture_output=True, text=True
    )
    assert state.stdout.strip()[:1] in ("", "Z")
