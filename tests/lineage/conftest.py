import pytest

from kettle_bridge.lineage import Lineage
from tests.lineage.projects import EXAMPLE


@pytest.fixture(scope="session")
def example():
    return Lineage.analyze(EXAMPLE)
