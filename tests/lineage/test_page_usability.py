"""The page on a small screen, by keyboard, in both themes and in a notebook."""

from itertools import combinations

import pytest
from selenium.webdriver import ActionChains, Keys

from kettle_bridge.lineage import Lineage
from tests.lineage.browser import Page
from tests.lineage.projects import VERSION_1, kjb, ktr, query, table

pytestmark = pytest.mark.server


def overlap(one, other):
    return all(
        min(one[end], other[end]) > max(one[start], other[start])
        for start, end in (("left", "right"), ("top", "bottom"))
    )


def assert_all_can_be_read(page):
    (window,) = page.boxes("#canvas")
    for box in page.boxes(".card"):
        assert window["left"] <= box["left"] and box["right"] <= window["right"] <= 1280
        assert window["top"] <= box["top"] and box["bottom"] <= window["bottom"] <= 720
    assert not any(overlap(*two) for two in combinations(page.boxes(".card .outline, .label"), 2))
    assert min(box["height"] for box in page.boxes("#scene text")) >= 11


def test_views_fit_a_small_screen(show, example):
    page = show(example)
    assert_all_can_be_read(page)
    for feed in example.feeds:
        page.click("#contents .name", feed)
        assert_all_can_be_read(page)
    page.search("report.csv: revenue")
    page.click("#results a", "revenue")
    assert_all_can_be_read(page)


def test_a_large_folder_is_shown_in_parts_that_fit_and_leave_nothing_out(show, tmp_path):
    for number in range(45):
        ktr(
            tmp_path / f"import-into-a-table-with-a-long-name-{number}.ktr",
            query(f"select a from t{number // 3}"),
            table(f"t{number + 1}"),
        )
    lineage = Lineage.analyze(tmp_path)
    page, seen = show(lineage), []
    while True:
        assert_all_can_be_read(page)
        seen += page.texts(".card .title")
        if "Next" not in page.texts("#pager a"):
            break
        page.click("#pager a", "Next")
    assert sorted(seen) == sorted(lineage.feeds)


def test_back_restores_pan_and_zoom(show, example):
    page = show(example)
    first = page.boxes("#scene")
    page.find("button", "+").click()
    ActionChains(page.driver).drag_and_drop_by_offset(page.find(".card .title", "orders"), 40, -30).perform()
    moved = page.boxes("#scene")
    page.click("#contents .name", "sales_report.ktr")
    with page.navigating():
        page.driver.back()
    assert page.boxes("#scene") == moved != first


def test_the_breadcrumb_in_a_mapping_has_its_callers(show, example):
    page = show(example)
    page.click(".card .title", "format_name.ktr")
    assert page.texts("#crumbs > *") == ["lineage_project", "nightly.kjb", "load_customers.ktr", "format_name.ktr"]


def test_the_keyboard_reaches_cards_rows_and_results(show, example):
    def tab_to(text):
        for _ in range(60):
            page.press(Keys.TAB)
            if page.focused == text:
                return
        raise AssertionError(f"Tab does not reach {text}")

    def enter():
        with page.navigating():
            page.press(Keys.ENTER)

    page = show(example)
    tab_to("Skip to the graph")
    page.press(Keys.ENTER)
    tab_to("sales_report.ktr")
    enter()
    assert page.driver.switch_to.active_element.tag_name == "h2"
    page.press("/")
    tab_to("revenue")
    enter()
    assert page.focused == "revenue" and page.texts(".row.selected:focus text") == ["revenue"]
    page.press("/", "orders")
    enter()
    assert page.focused == "orders"
    page.press("/", "quantity", Keys.ARROW_DOWN)
    assert (page.driver.find_element("id", "search").get_property("value"), page.focused) == ("quantity", "quantity")


def test_success_and_failure_hops_differ_without_colour(show, tmp_path):
    path = kjb(
        tmp_path / "j.kjb",
        {"name": "Try", "type": "DELAY"},
        {"name": "Good", "type": "SUCCESS"},
        {"name": "Bad", "type": "ABORT"},
        hops=[("Try", "Good"), ("Try", "Bad")],
    )
    path.write_text(path.read_text().replace("<to>Bad</to>", "<to>Bad</to><evaluation>N</evaluation>"))
    page = show(Lineage.analyze(path), "#view=steps&feed=j.kjb")
    lines, marks = (page.driver.find_elements("css selector", f"#scene {each}") for each in (".link", ".mark path"))
    assert len({line.value_of_css_property("stroke-dasharray") for line in lines}) == 2
    assert len({mark.get_attribute("d") for mark in marks}) == 2
    assert page.texts("#legend span") == ["on successon success", "on failureon failure"]


def test_the_theme_follows_the_system_and_can_be_switched(show, example, driver):
    def brightness():
        script = "const of = (s, p) => brightnessOf(getComputedStyle(document.querySelector(s))[p]);"
        return driver.execute_script(
            script + "return [of('body', 'backgroundColor'), of('.outline', 'fill'), of('.title', 'fill')]"
        )

    driver.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    )
    try:
        page = show(example)
        assert [value > 0.5 for value in brightness()] == [False, False, True]
        page.find("button", "Light").click()
        assert [value > 0.5 for value in brightness()] == [True, True, False]
    finally:
        driver.execute_script("localStorage.clear()")
        driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_a_notebook_shows_the_page(driver, example, tmp_path):
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8"><p>Cell</p>{example._repr_html_()}', "utf-8")
    page = Page(driver, (tmp_path / "notebook.html").as_uri())
    driver.switch_to.frame(0)
    page.wait_until(lambda: page.texts(".card"))
    page.click("#contents .name", "sales_report.ktr")
    assert "Sum by customer" in page.texts(".card .title")
    driver.switch_to.default_content()
    assert (page.texts("p"), page.errors()) == (["Cell"], [])


def test_a_stored_version_1_graph_has_a_page(show):
    page = show(Lineage.load(VERSION_1))
    page.click(".card .title", "t.ktr")
    assert "StringOperations · 2 rows" in page.texts(".card .subtitle")
