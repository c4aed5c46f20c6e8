import os

import pytest
from hypothesis import HealthCheck, settings

from kettle_bridge.engines.pdi.runtime import DEFAULT_JAVA_OPTIONS
from tests.support.java import BRIEF_JVM
from tests.support.oracle import HAS_PDI, Oracle, Recordings

pytest_plugins = ["tests.support.databases"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

os.environ.setdefault("PENTAHO_DI_JAVA_OPTIONS", f"{DEFAULT_JAVA_OPTIONS} {BRIEF_JVM}")

NO_PDI = "no PDI at KETTLE_HOME"


def pytest_addoption(parser):
    parser.addoption("--record", action="store_true", help="record PDI's rows again; needs KETTLE_HOME")


def pytest_configure(config):
    if config.getoption("--record") and not HAS_PDI:
        raise pytest.UsageError("--record needs a PDI at KETTLE_HOME")


def pytest_runtest_setup(item):
    if item.get_closest_marker("pdi") and not HAS_PDI:
        pytest.skip(NO_PDI)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and NO_PDI not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"only a missing PDI may skip a test: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter):
    if skipped := terminalreporter.stats.get("skipped"):
        terminalreporter.write_line(f"{len(skipped)} tests on real PDI were skipped: {NO_PDI}.")


@pytest.fixture(scope="module")
def recordings(request):
    recordings = Recordings(request.path.parent / "recordings" / f"{request.path.stem.removeprefix('test_')}.jsonl")
    yield recordings
    if recordings.recorded:
        recordings.save(set(vars(request.module)))


@pytest.fixture
def oracle(request, tmp_path, recordings):
    return Oracle(tmp_path, request.node.originalname, recordings, request.config.getoption("--record"))
