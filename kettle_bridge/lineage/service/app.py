"""The service's routes, and the checks that every request must pass."""

import hmac
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException

from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.lineage.definitions import checked_definitions
from kettle_bridge.lineage.exports.styles import checked_styles
from kettle_bridge.lineage.json_files import parse_json
from kettle_bridge.lineage.selection import UnknownNameError
from kettle_bridge.lineage.service.answers import datasource_json, feed_json, impact_json, origin_json
from kettle_bridge.lineage.service.watched_project import WatchedProject

MOST_BYTES = 2**20
DEFINITIONS = "/proxy/v1/metadata/datasource/datasource-definitions"
STYLES = "/proxy/v1/metadata/datasource/datasource-styles"
_KYLO_FEEDS = "/proxy/v1/feedmgr/feeds"
# Any port, since the service may be reached through a forwarded one.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost)(?::\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def create_app(project: WatchedProject, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES
    app.before_request(lambda: _admit(token))
    app.after_request(_with_headers)
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(UnknownNameError, lambda error: ({"error": str(error)}, 404))
    # The request was sound, but the project's files are not.
    app.register_error_handler(KettleBridgeError, lambda error: ({"error": str(error)}, 409))
    _add_questions(app, project)
    _add_settings(app, project)
    return app


def _add_questions(app: Flask, project: WatchedProject) -> None:
    @app.get("/")
    def page() -> bytes:
        return project.page().encode("utf-8", "replace")

    @app.get("/api/status")
    def status() -> Any:
        _arguments()
        now = project.current()
        return {"revision": now.revision, "coverage": now.lineage.coverage, "problems": now.lineage.problems}

    @app.get("/api/feeds")
    def feeds() -> Any:
        _arguments()
        return [feed_json(feed) for feed in project.current().lineage.feeds.values()]

    @app.get("/api/feeds/<path:path>")
    def feed(path: str) -> Any:
        _arguments()
        found = project.current().lineage.feeds.get(path)
        return feed_json(found) if found else abort(404, f"there is no feed '{path}'. /api/feeds lists them.")

    @app.get("/api/datasources")
    def datasources() -> Any:
        _arguments()
        lineage = project.current().lineage
        return [datasource_json(lineage, node) for node in lineage.datasources]

    @app.get("/api/origins")
    def origins() -> Any:
        question = _arguments("field", "of", "file")
        return [origin_json(origin) for origin in project.current().lineage.origins(**question)]

    @app.get("/api/impact")
    def impact() -> Any:
        question = _arguments("name", "of", "file")
        return impact_json(project.current().lineage.impact(**question))


def _add_settings(app: Flask, project: WatchedProject) -> None:
    @app.route(DEFINITIONS, methods=["GET", "POST"])
    @app.post(f"{_KYLO_FEEDS}/update-datasource-definitions")
    def definitions() -> Any:
        if request.method == "POST":
            with _request_body() as given:
                newer = checked_definitions([given] if isinstance(given, dict) else given, "the request")
            project.update_definitions(newer)
        return project.definitions()

    @app.route(STYLES, methods=["GET", "POST"])
    @app.post(f"{_KYLO_FEEDS}/update-feed-lineage-styles")
    def styles() -> Any:
        if request.method == "POST":
            with _request_body() as given:
                newer = checked_styles(given, "the request")
            project.update_styles(newer)
        return project.styles()


def _admit(token: str) -> None:
    if not _LOOPBACK.fullmatch(request.headers.get("Host", "")):
        abort(403, "the Host header must name 127.0.0.1 or localhost.")
    scheme, _, in_header = request.headers.get("Authorization", "").partition(" ")
    given = in_header.strip() if scheme.lower() == "bearer" else request.args.get("token", "")
    if not hmac.compare_digest(given.encode(errors="replace"), token.encode()):
        abort(401, "the token is missing or wrong. Open the address that was printed, or send it as a bearer token.")
    if (request.content_length or 0) > MOST_BYTES:
        abort(413, f"the request is larger than the limit of {MOST_BYTES:,} bytes.")


def _arguments(*names: str) -> dict[str, str]:
    """The query's parameters, of which the first is required."""
    given = {name: values for name, values in request.args.lists() if name != "token"}
    if unknown := [name for name in given if name not in names]:
        abort(400, f"there is no parameter {quoted(unknown)}. This address takes {quoted(names) if names else 'none'}.")
    if repeated := [name for name, values in given.items() if len(values) > 1]:
        abort(400, f"the parameter {quoted(repeated)} is given more than once.")
    if names and not request.args.get(names[0]):
        abort(400, f"the parameter '{names[0]}' is missing.")
    return {name: values[0] for name, values in given.items()}


@contextmanager
def _request_body() -> Iterator[Any]:
    """The JSON that was sent. An error in the block is the sender's."""
    try:
        yield parse_json(request.get_data(), "the request")
    except KettleBridgeError as error:
        abort(400, str(error))


def _refusal(error: HTTPException) -> Response:
    response = jsonify(error=error.description)
    response.status_code = error.code or 500
    response.headers.extend([header for header in error.get_headers() if header[0] == "Allow"])
    if error.code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
