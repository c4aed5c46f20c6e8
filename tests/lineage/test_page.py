import json
from itertools import combinations

import pytest
from selenium.webdriver import ActionChains, Keys

from kettle_bridge.lineage import Lineage
from tests.lineage.browser import Page
from tests.lineage.projects import UNSET, VERSION_1, analyzed, clinic, csv, kjb, ktr, query, runs, table, upper

pytestmark = pytest.mark.server


@pytest.fixture
def show(driver, tmp_path):
    pages = []

    def open_page(lineage, address="", **options):
        lineage.write(tmp_path / "page.html", **options)
        pages.append(Page(driver, (tmp_path / "page.html").as_uri() + address))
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


def test_300_connected_transformations_open_in_readable_parts(show, tmp_path):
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


def test_one_search_shows_a_tables_writers_and_readers_together(show, tmp_path):
    page = show(Lineage.analyze(clinic(tmp_path / "clinic")))
    page.search("visi")
    assert page.texts("#results a") == ["visits"]
    assert page.texts("#results li small")[1:] == ["Written by import.ktr", "Read by copy.ktr, count.ktr"]
    page.click("#results a", "visits")
    assert set(page.texts(".card .title")) == {"visits", "import.ktr", "copy.ktr", "count.ktr"}


def test_a_columns_impact_lists_its_feeds_and_shows_them_all(show, tmp_path):
    lineage = Lineage.analyze(clinic(tmp_path / "clinic"))
    page = show(lineage)
    page.search("visits.day")
    page.click("#results a", "day")
    assert page.texts('section[aria-label="Impact: feeds"] small') == lineage.impact("visits.day").feeds
    page.click(".button", "Show its feeds")
    assert set(page.texts(".card.document .title")) == {"import.ktr", "copy.ktr", "count.ktr"}


def test_an_unused_column_names_where_the_trace_stopped(show, tmp_path):
    ktr(tmp_path / "other.ktr", query("select note from visits"), connection=UNSET | {"server": "${other}"})
    lineage = Lineage.analyze(clinic(tmp_path))
    page = show(lineage)
    page.search("visits.note")
    page.click("#results a", "note")
    said = " ".join(page.texts('section[aria-label="Where the trace stopped"] li')).lower()
    stops = lineage.impact("note", of="mysql://${dw.host}:${dw.port}/${dw.name}.visits").stops
    assert "read by other.ktr" in said
    assert all(stop.reason.lower() in said for stop in stops)
    page.click(".button", "Show visits")
    assert page.listed("Possibly the same") == ["visits"]


@pytest.mark.parametrize(
    ("typed", "first", "place"),
    [
        ("orders.amount", "amount", "orders"),
        ("report.csv: revenue", "revenue", "report.csv"),
        ("Take initial.MI", "MI", "Take initial · format_name.ktr"),
    ],
)
def test_search_takes_qualified_names(show, example, typed, first, place):
    page = show(example)
    page.search(typed)
    assert (page.texts("#results a")[0], page.texts("#results li small")[0]) == (first, place)


def test_no_row_is_repeated_for_the_calls_of_one_file(show, tmp_path):
    ktr(tmp_path / "copy.ktr", query("select a from source"), table("${TO}"), parameters={"TO": ""})
    kjb(tmp_path / "j.kjb", runs("copy.ktr", "One", TO="m"), runs("copy.ktr", "Two", TO="n"))
    page = show(Lineage.analyze(tmp_path))
    page.search("Query")
    assert page.texts("#results li small") == ["copy.ktr"]
    page.click(".card .title", "source")
    assert page.listed("Read by") == ["Query"]


def test_the_tree_has_the_folders_and_each_has_its_own_totals(show, tmp_path):
    page = show(Lineage.analyze(clinic(tmp_path / "clinic")))
    assert page.texts("#contents .folder > div .name") == ["clinic", "load", "marts", "daily"]
    assert page.texts("#contents .folder .folder .folder .feed .name") == ["count.ktr"]
    page.click("#contents .name", "load")
    assert page.texts("#totals") == ["2 feeds, 2 datasources, 1 problem"]
    assert "absent.ktr" in page.texts('section[aria-label="Problems"]')[0]
    page.search("mart")
    assert page.texts("#results .kind")[0] == "folder"
    page.click("#results a", "marts")
    assert page.texts("#totals") == ["2 feeds, 4 datasources, 0 problems"]


def test_a_bookmark_opens_the_same_field_or_says_that_it_is_gone(show, tmp_path):
    page = show(analyzed(tmp_path, csv("a", "b & c"), table()))
    titles = [page.driver.title]
    for selector, text in ((".card .title", "t.ktr"), (".row text", "b & c"), (".button", "Trace across files")):
        page.click(selector, text)
        titles.append(page.driver.title)
    assert len(set(titles)) == 4
    bookmark = "#" + page.driver.current_url.partition("#")[2]
    page = show(analyzed(tmp_path, csv("new", "a", "b & c"), table()), bookmark)
    assert (page.texts("#details h2"), page.texts("#gone")) == (["b & c"], [""])
    page = show(analyzed(tmp_path, csv("new", "a"), table()), bookmark)
    assert page.texts("#gone")[0].startswith("The field 'b & c' is no longer in this lineage.")
    assert page.texts("#details h2") == ["Read"]
    assert "earlier page" in show(analyzed(tmp_path, csv("a")), "#trace=3").texts("#gone")[0]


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
