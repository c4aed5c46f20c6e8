import json

import pytest

from kettle_bridge.lineage import Lineage
from tests.lineage.browser import Page, start_chromium
from tests.lineage.projects import analyzed, csv, kjb, ktr, query, runs, table, upper


@pytest.fixture(scope="module")
def driver():
    driver = start_chromium()
    yield driver
    driver.quit()


@pytest.fixture
def show(driver, tmp_path):
    pages = []

    def open_page(lineage, **options):
        lineage.write(tmp_path / "page.html", **options)
        pages.append(Page(driver, tmp_path / "page.html"))
        return pages[-1]

    yield open_page
    assert pages[-1].errors() == []


def test_feeds_and_datasources_come_first_and_nothing_is_fetched(show, example):
    page = show(example)
    assert set(page.texts(".card .title")) == {*example.feeds, *(each.name for each in example.datasources)}
    assert page.driver.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_report_column_is_traced_back_to_the_csv_and_forward_again(show, example):
    page = show(example)
    page.click(".card .title", "sales_report.ktr")
    assert "Sum by customer" in page.texts(".card .title")
    page.click(".row text", "revenue")
    assert page.texts(".row.origin text") == ["amount", "amount"]
    assert set(page.texts(".row.impact text")) == {"revenue"}
    in_python = example.origins("revenue", of="Sum by customer")
    assert page.texts("#details code") == [str(origin).replace("->", "→") for origin in in_python]
    page.click("#details a", "unit_price")
    assert page.texts(".card.selected .subtitle") == ["orders.csv"]
    assert "report.csv" in page.texts(".card.impact .subtitle")
    assert page.texts(".label text") == ["multiply", "total"]


def test_search_leads_into_a_mapping(show, example):
    page = show(example)
    page.search("mi initial")
    page.click("#results a", "MI")
    assert page.texts(".row.selected text") == ["MI"]
    page.click(".button", "Trace across files")
    assert page.texts(".card.origin .title") == ["Middle Name"]
    page.search("nothing like it")
    assert page.texts("#results small") == ["0 results"]


def test_markup_in_names_stays_text(show, tmp_path):
    names = ["</script><i>x", "<b>&amp;", "<!--<script>", "__proto__", "/* data */"]
    page = show(analyzed(tmp_path, csv(*names, name=names[1]), upper(names[0], name=names[2]), table()))
    page.click(".card .title", "t.ktr")
    page.click(".row text", names[0])
    page.search("<")
    assert set(names) <= set(page.texts(".row text"))
    assert page.texts("#details h2") == [names[0]]
    assert names[2] in page.texts("#results a")
    assert page.texts("i, b") == []


def test_a_styles_file_restyles_the_page(show, example, tmp_path):
    styles = {
        "feed": {"shape": "ellipse", "color": "#ff0000", "font": {"color": "white"}},
        "FileDatasource": {"shape": "icon", "icon": {"face": "FontAwesome", "code": "F", "size": 50}},
    }
    (tmp_path / "styles.json").write_text(json.dumps(styles))
    page = show(example, styles=tmp_path / "styles.json")
    fills = page.driver.execute_script("return [...document.querySelectorAll('.outline')].map(each => each.style.fill)")
    assert fills.count("rgb(255, 0, 0)") == len(example.feeds)
    assert page.texts(".icon") == ["F"] * 3


def test_300_connected_transformations_open_as_readable_areas(show, tmp_path):
    for number in range(300):
        ktr(tmp_path / f"t{number}.ktr", query(f"select a from table{number // 2}"), table(f"table{number + 1}"))
    kjb(tmp_path / "all.kjb", *(runs(f"t{number}.ktr") for number in range(300)))
    page = show(Lineage.analyze(tmp_path))
    assert 10 < len(page.texts(".card")) <= 48
    heights = "return [...document.querySelectorAll('.card .title')].map(each => each.getBoundingClientRect().height)"
    assert min(page.driver.execute_script(heights)) >= 9
    page.search("t299")
    page.click("#results a", "t299.ktr")
    page.click(".row text", "a")
    assert page.texts("#details li small")[0] == "table0"
    page.search("all.kjb")
    page.click("#results a", "all.kjb")
    assert len(page.texts(".card")) == 601
