"""Makes `locales.json` and `zones.json` from a JDK 17. `python -m tests.jdk.tables` writes them."""

import json
import subprocess
from importlib.resources import files
from pathlib import Path

from kettle_bridge.jdk.locales import LEFT_OUT

_NAME_KINDS = ("months", "short_months", "lone_months", "lone_short_months", "days", "short_days", "halves")


def tables():
    """The content of each file, by its name."""
    command = ["java", "-Djava.locale.providers=COMPAT,SPI", Path(__file__).with_name("Facts.java")]
    lines = [line.split("\t") for line in subprocess.check_output(command, encoding="utf-8").split("\n")]
    locales, zones, tzdb = ([line[1:] for line in lines if line[0] == kind] for kind in ("locale", "zone", "tzdb"))
    masks = {line[1]: line[2:] for line in sorted(lines) if line[0] == "masks" and not LEFT_OUT.fullmatch(line[1])}
    return {"locales.json": _locales(locales) | {"masks": masks}, "zones.json": _zones(zones) | {"tzdb": tzdb[0]}}


def _locales(lines):
    locales, languages = {}, {}
    for tag, *symbols, weekday, days, english, mask, listed in sorted([*line[:10], line[10:]] for line in lines):
        if LEFT_OUT.fullmatch(tag):
            continue
        names = dict(zip(_NAME_KINDS, listed, strict=True))
        names = {kind: text for kind, text in names.items() if kind[:5] != "lone_" or text != names[kind[5:]]}
        language = next((other for other, same in languages.items() if same == names), tag)
        languages[language] = names
        locales[tag] = [language, *symbols, int(weekday), int(days), english == "true", mask]
    return {"locales": locales, "names": languages}


def _zones(lines):
    listed = (files("tzdata.zoneinfo") / "zone1970.tab").read_text(encoding="utf-8").splitlines()
    main_zones = {line.split("\t")[2] for line in listed if not line.startswith("#")}
    main_zone_with = {(line[1], line[-1]): line[0] for line in lines if line[0] in main_zones}
    zones, all_names = {}, {}
    for zone, standard, savings, names, history in lines:
        zones[zone] = [int(standard), int(savings), all_names.setdefault(names, len(all_names))]
        # Java has names of three letters, and merges zones that some systems keep apart before 1970.
        twin = zone if zone in main_zones or zone[:4] == "Etc/" else main_zone_with.get((standard, history), zone)
        if twin != zone and (history or "/" in zone):
            zones[zone].append(twin)
    return {"zones": zones, "names": list(all_names)}


def text_of(table):
    """JSON with a line for each entry, so that a change is easy to review."""

    def compact(value):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    def part(entries):
        if isinstance(entries, list):
            return "[\n" + ",\n".join(map(compact, entries)) + "\n]"
        return "{\n" + ",\n".join(f"{compact(key)}:{compact(value)}" for key, value in entries.items()) + "\n}"

    return "{" + ",\n".join(f'"{name}":{part(entries)}' for name, entries in table.items()) + "}\n"
