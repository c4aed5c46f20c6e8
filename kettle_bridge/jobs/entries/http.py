import re
from collections.abc import Iterator
from contextlib import closing
from urllib.parse import urlsplit

from kettle_bridge.connectors.web import urls
from kettle_bridge.connectors.web.client import ClientSettings, Request, WebClient
from kettle_bridge.documents.secrets import decrypted
from kettle_bridge.errors import RowError
from kettle_bridge.jobs.common.files import copy_file, matches, written
from kettle_bridge.jobs.entry import Entry, field_text
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access, Resource

TIMEOUT_SECONDS = 600
# The option, the option that names its field, and that field's default name.
_PARTS = (
    ("url", "url_fieldname", "URL"),
    ("uploadfilename", "upload_fieldname", "UPLOAD"),
    ("targetfilename", "dest_fieldname", "DESTINATION"),
)


def _resources(entry: Entry) -> Iterator[Resource]:
    per_row = entry.options.flag("run_every_row")
    uses = ((Access.CALL, "url"), (Access.READ, "file"), (Access.WRITE, "file"))
    for (tag, field_tag, default), (access, kind) in zip(_PARTS, uses, strict=True):
        if name := (entry.options.text(field_tag) or default) if per_row else entry.text(tag):
            yield Resource(access, kind, name, from_field=per_row)


@entry_type("HTTP", "HTTP", resources=_resources, limits="Logins other than Basic; answers past 512 MB.")
def http(entry: Entry) -> None:
    entry.result.success = False
    if not entry.options.flag("run_every_row"):
        _fetch(entry, *(entry.text(tag) for tag, _, _ in _PARTS))
        return
    for row in entry.result.each_row():
        _fetch(entry, *(entry.resolve(field_text(row, entry.options.text(tag) or name)) for _, tag, name in _PARTS))


def _fetch(entry: Entry, url: str, upload: str, target_name: str) -> None:
    options = entry.options
    if options.flag("date_time_added"):
        extension = entry.text("targetfilename_extension") or entry.text("targetfilename_extention")
        target_name += entry.formatted_time("_yyyyMMdd_HHmmss") + (f".{extension}" if extension else "")
    target, appends = entry.location(target_name), options.flag("file_appended")
    if url.lower().startswith("file:"):
        copy_file(entry, entry.location(url), target, appends)
    else:
        with written(entry, target, appends) as stream:
            stream.write(_answer(entry, url, upload))
    if options.flag("addfilenameresult", default=True):
        entry.add_file(target)
    entry.result.success = True


def _answer(entry: Entry, url: str, upload: str) -> bytes:
    headers = [
        (entry.resolve(each.text("header_name")) or "", entry.resolve(value))
        for each in entry.options.all("headers/header")
        if (value := each.text("header_value"))
    ]
    body = None
    if upload:
        # Kitchen reads it as text, and sends that in Latin-1.
        body = re.sub("[^\0-\xff]", "?", entry.location(upload).read_bytes().decode(errors="replace")).encode("latin-1")
        if all(name.lower() != "content-type" for name, _ in headers):
            headers.append(("Content-Type", "application/x-www-form-urlencoded"))
    request = Request("POST" if upload else "GET", urls.parsed(url), headers, body)
    with closing(WebClient(_client_settings(entry, urlsplit(url).hostname or ""))) as client:
        response = client.send(request)
    if response.status != 200:
        raise RowError(f"'{urls.shown(url)}' answered with status {response.status}.")
    return response.body


def _client_settings(entry: Entry, host: str) -> ClientSettings:
    password = decrypted(
        entry.resolve(decrypted(entry.options.text("password") or "", entry.variables)), entry.variables
    )
    login = (entry.text("username"), password) if entry.options.text("username") else None
    is_direct = not entry.text("proxy_host") or (
        entry.text("non_proxy_hosts") and matches(entry.text("non_proxy_hosts"), host)
    )
    proxy = None if is_direct else f"http://{entry.text('proxy_host')}:{entry.text('proxy_port')}"
    return ClientSettings(TIMEOUT_SECONDS, True, login, proxy)
