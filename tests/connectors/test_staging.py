import os
import signal
import subprocess
import sys
import threading
from itertools import pairwise

import pytest

from kettle_bridge import StepError, UnsupportedError, execute
from kettle_bridge.connectors.files.locations import locate
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.errors import Origin
from kettle_bridge.plan.session import Session
from tests.support.ktr import Ktr, step
from tests.support.s3 import s3_server
from tests.support.sinks import check_written, fan_out, grid, sink, text_file
from tests.support.whole import files_in

ORIGIN = Origin("x.ktr", "Out")
NUMBERS = grid([[1], [2], [3]], n="Integer")
OLD = {"old": "before\n", "log": "before\n", "packed.gz": "before\n", "part_0": "before\n"}


def every_kind_of_output(source):
    return fan_out(
        source,
        text_file("old"),
        text_file("log", file={"append": True}),
        text_file("packed", compression="GZip"),
        text_file("part", file={"splitevery": 50_000}),
        text_file("new/folder/file", compression="Zip"),
    )


def with_old_files(folder, ktr):
    for name, text in OLD.items():
        (folder / name).write_text(text)
    return ktr.write(folder / "x.ktr")


def run(path, **variables):
    execute(path, variables={"DIR": path.parent, **variables}, engine="arrow")


def in_a_process(path, first):
    code = f"""{first}
import sys, kettle_bridge
try:
    kettle_bridge.execute(sys.argv[1], variables=dict(DIR=sys.argv[2]))
except kettle_bridge.StepError as error:
    sys.exit(str(error))"""
    return [sys.executable, "-c", code, path, path.parent]


def generated(rows):
    fields = {"field": [{"name": "s", "type": "String", "nullif": "x" * 50}]}
    return step("RowGenerator", limit=rows, distribute=False, fields=fields)


def test_a_failure_leaves_the_old_files(tmp_path):
    ktr = every_kind_of_output(NUMBERS)
    ktr.steps += [step("BlockingStep"), step("Abort", row_threshold=0, abort_option="ABORT_WITH_ERROR")]
    ktr.hops += [("old", "BlockingStep"), ("BlockingStep", "Abort")]
    with pytest.raises(StepError, match="Abort"):
        run(with_old_files(tmp_path, ktr))
    assert files_in(tmp_path) == OLD


def test_a_disk_that_takes_no_more_leaves_the_old_files(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, 2**22))"
    path = with_old_files(tmp_path, every_kind_of_output(generated(200_000)))
    ended = subprocess.run(in_a_process(path, limit), capture_output=True, text=True)
    assert ended.returncode and "Traceback" not in ended.stderr
    assert f"step 'old': cannot write '{tmp_path}/old': File too large" in ended.stderr
    assert files_in(tmp_path) == OLD


def test_a_kill_leaves_the_old_files_and_hidden_ones(tmp_path):
    dies = (
        "import os, signal; from kettle_bridge.connectors.files.staging import StagedWriter\n"
        "StagedWriter.close = lambda writer: os.kill(os.getpid(), signal.SIGKILL)"
    )
    path = with_old_files(tmp_path, every_kind_of_output(generated(1000)))
    assert subprocess.run(in_a_process(path, dies)).returncode == -signal.SIGKILL
    assert {name: text for name, text in files_in(tmp_path).items() if not name.endswith(".kettle-partial")} == OLD


def test_what_another_run_appends_meanwhile_is_kept(tmp_path):
    log = tmp_path / "log"
    log.write_text("0")
    with Session() as outer:
        staged_files(outer).open(ORIGIN, locate(str(log)), append=True).write(b"2")
        with Session() as inner:
            staged_files(inner).open(ORIGIN, locate(str(log)), append=True).write(b"1")
    assert files_in(tmp_path) == {"log": "012"}


def test_links_and_permissions_stay(tmp_path):
    (tmp_path / "real").write_text("before")
    (tmp_path / "real").chmod(0o640)
    (tmp_path / "link").symlink_to("real")
    run(fan_out(NUMBERS, text_file("link")).write(tmp_path / "x.ktr"))
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "n\n1\n2\n3\n"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640


def test_a_pipe_gets_the_text_at_the_end(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append((tmp_path / "pipe").read_text()), daemon=True)
    reader.start()
    run(fan_out(NUMBERS, text_file("pipe")).write(tmp_path / "x.ktr"))
    reader.join()
    assert received == ["n\n1\n2\n3\n"]


def reading_back(*between):
    name = step("GetVariable", fields={"field": [{"name": "name", "variable": "${DIR}/log", "type": "String"}]})
    fields = {"field": [{"name": "line", "type": "String", "length": -1}]}
    reader = step("CsvInput", filename_field="name", separator=";", buffer_size=50_000, fields=fields)
    steps = [NUMBERS, text_file("log", file={"append": True}), *between, name, reader, text_file("copy", header=False)]
    return Ktr(steps, list(pairwise(each["name"] for each in steps)))


def test_a_later_step_reads_what_was_written(oracle):
    wait = step("BlockUntilStepsFinish", steps={"step": [{"name": "log", "CopyNr": 0}]})
    left = check_written(oracle, reading_back(wait, step("BlockingStep")), {"log": "before\n"})
    assert left["copy"] == "before\n1\n2\n3\n"


def test_reading_a_file_that_is_still_written_is_refused(tmp_path):
    ktr = reading_back()
    ktr.steps.append(step("BlockUntilStepsFinish", steps={"step": [{"name": "copy", "CopyNr": 0}]}))
    ktr.steps.append(text_file("later", file={"name": "${DIR}/log", "append": True}))
    ktr.hops += [("Grid", "BlockUntilStepsFinish"), ("BlockUntilStepsFinish", "later")]
    with pytest.raises(UnsupportedError, match="still writing"):
        run(with_old_files(tmp_path, ktr))


@pytest.mark.server
def test_s3(tmp_path):
    def objects():
        names = [each.name for each in locate("s3://bucket/a").children()]
        return {name: locate(f"s3://bucket/a/{name}").read_bytes() for name in names}

    appended = text_file("log", file={"name": "s3://bucket/a/log", "append": True, "do_not_open_new_file_init": True})
    hadoop = sink("HadoopFileOutputPlugin", "h", file={"name": "s3a://bucket/a/h"})
    with s3_server():
        path = fan_out(NUMBERS, appended, hadoop).write(tmp_path / "x.ktr")
        run(path)
        run(path)
        written = {"h": b"1\n2\n3\n", "log": b"n\n1\n2\n3\n1\n2\n3\n"}
        assert objects() == written
        abort = step("Abort", row_threshold=2, abort_option="ABORT_WITH_ERROR")
        with pytest.raises(StepError, match="Abort"):
            run(fan_out(NUMBERS, appended, hadoop, abort).write(path))
        assert objects() == written


def test_result_files_have_their_final_names(tmp_path):
    path = fan_out(NUMBERS, text_file("a"), text_file("b", file={"add_to_result_filenames": False})).write(
        tmp_path / "x.ktr"
    )
    assert list(execute(path, variables={"DIR": tmp_path}).result.files) == [f"file://{tmp_path}/a"]
