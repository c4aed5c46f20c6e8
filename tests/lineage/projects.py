"""Writes small projects for the lineage tests."""

from itertools import pairwise
from pathlib import Path

from kettle_bridge.lineage import Lineage
from tests.support.ktr import _xml, step

EXAMPLE = Path(__file__).parents[2] / "examples" / "lineage_project"
VERSION_1 = Path(__file__).with_name("version_1.json")
DATABASE = {"name": "db", "type": "POSTGRESQL", "server": "db.example.org", "port": 5432, "database": "shop"}
UNSET = {"name": "db", "type": "MYSQL", "server": "${dw.host}", "port": "${dw.port}", "database": "${dw.name}"}


def _parameters(parameters):
    return {"parameter": [{"name": name, "default_value": value} for name, value in (parameters or {}).items()]}


def _write(path, tag, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_xml(tag, content), encoding="utf-8")
    return path


def _hop(hop):
    return {"from": hop[0], "to": hop[1], "enabled": len(hop) == 2}


def ktr(path, *steps, hops=None, parameters=None, connection=DATABASE, errors=()):
    """The steps follow each other, unless `hops` says otherwise."""
    hops = hops or pairwise(each["name"] for each in steps)
    content = {
        "info": {"name": path.stem, "parameters": _parameters(parameters)},
        "connection": connection,
        "order": {"hop": [_hop(hop) for hop in hops]},
        "step": list(steps),
        "step_error_handling": {"error": list(errors)},
    }
    return _write(path, "transformation", content)


def kjb(path, *entries, hops=None, parameters=None):
    entries = [{"name": "Start", "type": "SPECIAL", "start": True, "draw": True}, *entries]
    hops = hops or pairwise(each["name"] for each in entries)
    content = {
        "name": path.stem,
        "parameters": _parameters(parameters),
        "connection": DATABASE,
        "entries": {"entry": entries},
        "hops": {"hop": [_hop(hop) | {"unconditional": hop[0] == "Start"} for hop in hops]},
    }
    return _write(path, "job", content)


def runs(file, name=None, /, **parameters):
    listed = [{"name": key, "value": value} for key, value in parameters.items()]
    kind = "JOB" if file.endswith(".kjb") else "TRANS"
    location = "${Internal.Entry.Current.Directory}/" + file
    return {"name": name or file, "type": kind, "filename": location, "parameters": {"parameter": listed}}


def named(*names, type="String"):
    return {"field": [{"name": name, "type": type} for name in names]}


def csv(*names, file="/data/in.csv", name="Read", type="String"):
    return step("CsvInput", name, filename=file, separator=",", fields=named(*names, type=type))


def query(sql, name="Query"):
    return step("TableInput", name, connection="db", sql=sql)


def table(table="out", name="Write", /, **columns):
    listed = [{"column_name": column, "stream_name": field} for column, field in columns.items()]
    return step(
        "TableOutput",
        name,
        connection="db",
        table=table,
        commit=1,
        specify_fields=bool(listed),
        fields={"field": listed},
    )


def upper(source, target=None, name="Upper"):
    line = {"in_stream_name": source, "out_stream_name": target, "lower_upper": "upper"}
    return step("StringOperations", name, fields={"field": line})


def clinic(folder):
    """A project that keeps its connection in variables: one feed writes `visits`, and two read it."""
    ktr(folder / "load" / "import.ktr", csv("id", "day", "note"), table("visits"), connection=UNSET)
    ktr(folder / "marts" / "copy.ktr", query("select id, day from visits"), table("copied"), connection=UNSET)
    count = query("select count(*) as n from visits v join days d on d.day = v.day")
    ktr(folder / "marts" / "daily" / "count.ktr", count, table("counts"), connection=UNSET)
    kjb(folder / "load" / "all.kjb", runs("import.ktr"), runs("absent.ktr"))
    return folder


def analyzed(folder, *steps, **options):
    return Lineage.analyze(ktr(folder / "t.ktr", *steps, **options))


def starts(lineage, field, of="out"):
    """Each origin's place, with a question mark if the way from it is assumed."""
    return {f"{origin.source}{'?' * origin.assumed}" for origin in lineage.origins(field, of)}


def ways(lineage, field, of="out"):
    return {str(origin) for origin in lineage.origins(field, of)}


def edges(lineage, label):
    return {(str(edge.source), str(edge.target)) for edge in lineage.graph.edges if edge.label == label}


def written(lineage, folder, **options):
    """The text of every export."""
    paths = [folder / f"out{suffix}" for suffix in (".html", ".graphml", ".json", ".jsonl")]
    for path in paths:
        lineage.write(path, **options)
    return {path.suffix: path.read_text("utf-8") for path in paths}
