import json

import pytest

from kettle_bridge.lineage import Lineage
from tests.lineage.projects import UNSET, analyzed, clinic, csv, kjb, ktr, query, runs, table, upper

pytestmark = pytest.mark.server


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
