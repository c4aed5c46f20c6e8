import pytest

from kettle_bridge.lineage import Lineage
from tests.lineage.browser import Page, start_chromium
from tests.lineage.projects import EXAMPLE


@pytest.fixture(scope="session")
def example():
    return Lineage.analyze(EXAMPLE)


@pytest.fixture(scope="session")
def driver():
    driver = start_chromium()
    yield driver
    driver.quit()


@pytest.fixture
def show(driver, tmp_path):
    pages = []

    def open_page(lineage, address="", **options):
        lineage.write(tmp_path / "page.html", **options)
        pages.append(Page(driver, (tmp_path / "page.html").as_uri() + address))
        return pages[-1]

    yield open_page
    assert pages[-1].errors() == []
