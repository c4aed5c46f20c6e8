"""The reports as plain text."""

from textwrap import shorten

from kettle_bridge.cli.check.findings import Report
from kettle_bridge.cli.check.migration import VERDICTS, detail_of, jobs_with_their_files
from kettle_bridge.cli.layout import table
from kettle_bridge.errors import quoted

_ACCESS_TITLES = {"read": "Reads", "write": "Writes", "call": "Calls", "start": "Starts"}
_MOST_NEXT_STEPS = 15


def transformation(report: Report) -> str:
    steps = {step["name"]: step for step in report["steps"]}
    sections = [
        f"{report['file']}: transformation '{report['name']}'",
        table(("Step", "Type", "Role"), [(step["name"], step["type"], step["role"]) for step in steps.values()]),
        _listed("Hops", [_hop(hop, "error hop" if hop["error"] else "") for hop in report["hops"]]),
        _listed("Parameters", report["parameters"]),
    ]
    for side, names in (("in", report["inputs"]), ("out", report["outputs"])):
        for name in names:
            fields = [f"{f['name']}: {f['type']}{' (a guess)' * f.get('guessed', 0)}" for f in steps[name]["fields"]]
            more = [] if steps[name]["fields_complete"] else ["(and any others that the rows bring)"]
            sections.append(_listed(f"Fields {side}, at '{name}'", fields + more))
    if spread := report["partitioning"]:
        keys = f" by {quoted(spread['keys'])}" if spread["keys"] else ""
        one_to_one = "; one row in, one row out" if spread["one_to_one"] else ""
        sections.append("\n  ".join([f"Partitioning: {spread['scope']}{keys}{one_to_one}", *spread["reasons"]]))
    return _with_findings(sections, report)


def job(report: Report) -> str:
    sections = [
        f"{report['file']}: job '{report['name']}'",
        table(("Entry", "Type"), [(entry["name"], entry["type"]) for entry in report["entries"]]),
        _listed("Hops", [_hop(hop, hop["condition"]) for hop in report["hops"]]),
        _listed("Parameters", report["parameters"]),
    ]
    return _with_findings(sections, report)


def migration(report: Report) -> str:
    rows = []
    for caller, files in jobs_with_their_files(report):
        rows += [(caller["verdict"], caller["file"], detail_of(caller))] if caller else []
        rows += [(file["verdict"], "- " * bool(caller) + file["file"], detail_of(file)) for file in files]
    next_steps = [
        f"{step['feature']}: frees {len(step['frees'])} of the {step['files']} files that it stops"
        f"\n    {step['example']}"
        for step in report["next_steps"][:_MOST_NEXT_STEPS]
    ]
    totals = [(kind.title(), report[kind], *counts.values()) for kind, counts in report["verdicts"].items()]
    sections = [
        table(("", "File", "In the way"), [(verdict, name, shorten(why, 160)) for verdict, name, why in rows]),
        _listed("What would free the most", next_steps),
        table(("", "All", *(verdict[0].upper() + verdict[1:] for verdict in VERDICTS)), totals),
    ]
    return "\n\n".join(filter(None, sections))


def _with_findings(sections: list[str], report: Report) -> str:
    for access, title in _ACCESS_TITLES.items():
        used = [_resource(each) for each in report["resources"] if each["access"] == access]
        sections.append(_listed(title, list(dict.fromkeys(used))))
    sections += [
        _listed("Variables without a value", report["unset_variables"]),
        _listed("Warnings", report["warnings"]),
        f"Engine: {report['engine'] or 'none'}, because {report['engine_reason']}",
        _listed("Needs PDI for", report["needs_pdi_for"] if report["engine"] == "pdi" else []),
        _listed("Problems", report["problems"]) or "No problems." + " It runs whole without PDI." * report["whole"],
    ]
    return "\n\n".join(filter(None, sections))


def _resource(resource: Report) -> str:
    name = " ".join(resource["name"].split())
    name = f"named by field '{name}'" if resource["from_field"] else shorten(name, 160) if " " in name else name
    connection = f" on connection '{resource['connection']}'" if resource["connection"] else ""
    return f"{resource['kind']} {name}{connection}"


def _hop(hop: Report, kind: str) -> str:
    notes = ", ".join(filter(None, (kind, "" if hop["enabled"] else "disabled")))
    return f"{hop['from']} -> {hop['to']}" + (f" ({notes})" if notes else "")


def _listed(title: str, lines: list[str]) -> str:
    return "\n  ".join([f"{title}:", *lines]) if lines else ""
