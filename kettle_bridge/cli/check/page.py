"""The migration report as one HTML page, which needs no script and no network."""

from lxml import html
from lxml.html import builder as tags

from kettle_bridge.cli.check.findings import Report
from kettle_bridge.cli.check.migration import VERDICTS, detail_of, jobs_with_their_files, obstacles_of, problems_of

_STYLE = """
:root { color-scheme: light dark }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100%; margin-bottom: 1.5rem; table-layout: fixed }
th, td { text-align: left; vertical-align: top; padding: .3rem .6rem; border-bottom: 1px solid #8884 }
td { overflow-wrap: anywhere }
summary { cursor: pointer }
.files :is(th, td):first-child { width: 9rem }
.next :is(th, td):not(:first-child) { width: 6rem }
.verdict { border-left: .4rem solid }
.verdict0 { border-left-color: #009e73 } .verdict1 { border-left-color: #56b4e9 }
.verdict2 { border-left-color: #e69f00 } .verdict3 { border-left-color: #d55e00 }
"""
_MEANINGS = (
    "A file runs whole if kettle-bridge run takes it as it is, with no PDI. It can be embedded if its steps run "
    "without PDI once your own rows replace its sources and sinks. Problems, such as a missing file, would stop PDI "
    "too."
)


def migration_page(report: Report) -> str:
    title = _text(f"Migration report: {report['project']}")
    totals = [(kind.title(), report[kind], *counts.values()) for kind, counts in report["verdicts"].items()]
    body = [tags.H1(title), tags.P(_MEANINGS), _table("totals", ("", "all", *VERDICTS), totals)]
    if report["next_steps"]:
        steps = [
            (_details(step["feature"], [step["example"], *step["frees"]]), len(step["frees"]), step["files"])
            for step in report["next_steps"]
        ]
        body += [tags.H2("What would free the most"), _table("next", ("Step or option", "Frees", "Stops"), steps)]
    for job, files in jobs_with_their_files(report):
        body.append(tags.H2(_text(job["file"]) if job else "Files that no job calls"))
        body.append(_table("files", ("", "File", "In the way"), [_file(each) for each in filter(None, (job, *files))]))
    head = tags.HEAD(tags.META(charset="utf-8"), tags.TITLE(title), tags.STYLE(_STYLE))
    return html.tostring(tags.HTML(head, tags.BODY(*body), lang="en"), doctype="<!DOCTYPE html>").decode("ascii")


def _file(file: Report) -> tuple[object, ...]:
    reasons = [*(obstacle["message"] for obstacle in obstacles_of(file)), *problems_of(file)]
    verdict = tags.TD(tags.CLASS(f"verdict verdict{VERDICTS.index(file['verdict'])}"), file["verdict"])
    return verdict, tags.TD(_text(file["file"])), _details(detail_of(file), reasons) if reasons else ""


def _details(summary: str, lines: list[str]) -> html.HtmlElement:
    return tags.TD(tags.E.details(tags.E.summary(_text(summary)), tags.UL(*(tags.LI(_text(line)) for line in lines))))


def _table(style: str, header: tuple[str, ...], rows: list) -> html.HtmlElement:
    body = [tags.TR(*(c if isinstance(c, html.HtmlElement) else tags.TD(_text(c)) for c in row)) for row in rows]
    return tags.TABLE(tags.CLASS(style), tags.TR(*map(tags.TH, header)), *body)


def _text(value: object) -> str:
    """HTML cannot hold control characters."""
    return "".join(character if character.isprintable() else " " for character in str(value))
