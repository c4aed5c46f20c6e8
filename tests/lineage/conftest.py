import pytest

from kettle_bridge.lineage import Lineage
from tests.lineage.browser import start_chromium
from tests.lineage.projects import EXAMPLE


@pytest.fixture(scope="session")
def example():
    return Lineage.analyze(EXAMPLE)


@pytest.fixture(scope="session")
def driver():
    driver = start_chromium()
    yield driver
    driver.quit()
