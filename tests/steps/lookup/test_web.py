from itertools import pairwise

import pytest

from kettle_bridge import StepError, execute
from tests.support.ktr import Ktr, step, with_error_hop
from tests.support.sinks import check_written, grid, text_file
from tests.support.steps import calculate
from tests.support.web import web_server

RESULT = {"name": "body", "code": "status", "response_header": "headers"}
ANSWERS = [
    *(f"/status/{code}" for code in (200, 204, 401, 404, 500)),
    *(f"/redirect/{code}" for code in (301, 302, 303, 307, 308)),
    *("/type/" + kind for kind in ("", "text/html", "application/json", "text/plain;charset=UTF-8")),
    "/gzip",
]
PATHS = ["", "/a%20b//c/é?x=1+2&y&z=%7E;w=#end", "/has space", "/a/"]
VALUE = "a b&c=d+é€~*/?%41;:@'"


@pytest.fixture(scope="module")
def server():
    with web_server() as server:
        yield server


def calling(kind, paths, **options):
    """The answers go to one file, and the rows that fail to another."""
    written = [{"name": name} for name in ("path", *RESULT.values())]
    steps = [
        grid([[path, VALUE, None] for path in paths], path="String", v="String", nothing="String"),
        step("GetVariable", fields={"field": [{"name": "host", "variable": "${URL}", "type": "String"}]}),
        calculate("url", "ADD", "host", "path", "String"),
        step(kind, "Call", **{"urlInField": True, "urlField": "url", "result": RESULT, **options}),
        text_file("answers", fields=written),
    ]
    return Ktr(steps, list(pairwise(each["name"] for each in steps)))


def check(oracle, server, kind, paths, files=None, **options):
    ktr = with_error_hop(calling(kind, paths, **options), "Call")
    ktr.steps.append(text_file("failed", fields=[{"name": "path"}, {"name": "error_codes"}]))
    ktr.hops.append(("REJECTED", "failed"))
    variables = {"URL": server.url, "PORT": server.server_port}
    left = check_written(oracle, ktr, files, set_up=lambda folder: variables)
    assert left["answers"]


def pairs(*names, **more):
    return [{"name": field, "parameter": name, **more} for name, field in names]


def test_http_client(oracle, server):
    check(oracle, server, "HTTP", ANSWERS + PATHS)
    lookup = {"arg": pairs(("p é", "v"), ("q", "nothing")), "header": pairs(("X-A", "v"), ("X-B", "nothing"))}
    check(oracle, server, "HTTP", [*PATHS, "/?é=%c3%a9"], lookup=lookup, httpLogin="me", httpPassword="sesame")
    check(oracle, server, "HTTP", ANSWERS[10:], encoding="windows-1252")
    check(oracle, server, "HTTP", ["/a"], proxyHost="127.0.0.1", proxyPort="${PORT}")


def test_http_post(oracle, server):
    check(oracle, server, "HTTPPOST", ANSWERS + PATHS, requestEntity="v")
    arguments = pairs(("p é", "v"), ("q", "nothing"))
    headers = pairs(("content-type", "path"), header=True)
    check(
        oracle, server, "HTTPPOST", ["/a"], lookup={"arg": arguments + headers}, httpLogin="me", httpPassword="sesame"
    )
    check(oracle, server, "HTTPPOST", ["/a"], lookup={"arg": arguments}, encoding="ISO-8859-1")
    check(oracle, server, "HTTPPOST", ["/a"], lookup={"arg": arguments[:1], "query": arguments})
    check(oracle, server, "HTTPPOST", ["/a"])


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_rest_answers(oracle, server, method):
    check(oracle, server, "Rest", ANSWERS + PATHS, method=method, bodyField="v", applicationType="JSON")


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"])
def test_rest_requests(oracle, server, method):
    def named(tag, *names):
        return {tag: [{"name": name, "field": field} for name, field in names]}

    options = {
        "headers": named("header", ("X-A", "v"), ("X-A", "path"), ("X-B", "nothing")),
        "parameters": named("parameter", ("p é", "v")),
        "matrixParameters": named("matrixParameter", ("m", "v")),
        "httpLogin": "me",
        "httpPassword": "sesame",
    }
    check(
        oracle,
        server,
        "Rest",
        ["/a", "/b?x=1"],
        method=method,
        bodyField="nothing" if method == "PUT" else "v",
        **options,
    )


def run(tmp_path, server, ktr, **variables):
    execute(ktr.write(tmp_path / "x.ktr"), {}, {"DIR": tmp_path, "URL": server.url, **variables}, engine="arrow")


@pytest.mark.parametrize(
    ("kind", "options"),
    [("HTTP", {"socketTimeout": 200}), ("HTTPPOST", {"socketTimeout": 200}), ("Rest", {"method": "GET"})],
)
def test_a_silent_server_is_asked_once_and_ends_the_run(tmp_path, kind, options):
    with web_server() as server:
        with pytest.raises(StepError, match=r"step 'Call': the call to '.*/silent' failed: no answer within 0\.\d sec"):
            run(tmp_path, server, calling(kind, ["/silent?key=x", "/next"], **options), KETTLE_BRIDGE_HTTP_TIMEOUT=300)
        assert [path for _, path, *_ in server.requests] in (["/silent?key=x"], [])


def test_a_later_steps_failure_stops_the_calls(tmp_path):
    ktr = calling("HTTP", ["/a", "/b", "/c"])
    ktr.steps.append(step("Abort", row_threshold=0, abort_option="ABORT_WITH_ERROR"))
    ktr.hops.append(("answers", "Abort"))
    with web_server() as server:
        with pytest.raises(StepError, match="Abort"):
            run(tmp_path, server, ktr)
        assert [path for _, path, *_ in server.requests] == ["/a"]


def test_http_post_sends_a_file(tmp_path, server):
    (tmp_path / "100%.bin").write_bytes(b"\0\xff")
    ktr = calling("HTTPPOST", ["/upload"], postafile=True, requestEntity="file")
    ktr.steps[1]["fields"]["field"].append({"name": "file", "variable": "${DIR}/100%.bin", "type": "String"})
    run(tmp_path, server, ktr)
    assert server.requests[-1][-1] == "\0\xff"
