"""Writes docs/steps.md from the step and job entry types: python docs/make_step_table.py"""

from collections.abc import Iterable
from pathlib import Path

from kettle_bridge.jobs.registry import built_in_entry_types
from kettle_bridge.steps.registry import StepType, built_in_step_types

PAGE = Path(__file__).with_name("steps.md")
INTRODUCTION = """\
# Steps and job entries

<!-- Written by docs/make_step_table.py. Do not edit. -->

Any step runs on [your own PDI](pdi.md). This page lists what runs without one. Every option is honoured, except those
under "Limits", which are refused with `UnsupportedError`. `kettle-bridge check` finds them in your files.
"""
SOURCES = """\
Your own rows can replace any step. For these, the declared fields and formats are read as well.
Nothing is opened or connected to."""
SINKS = """\
Named as the output, these give the fields that they would have written, under the names that they would have
had there, and write nothing. Values keep their types: formats, and the choice of file or table, are the host's."""


def page() -> str:
    kinds = built_in_step_types()
    steps = [
        (kind.title, f"`{kind.id}`", "" if kind.error_code is None else "yes", kind.limits)
        for kind in kinds
        if kind.plan and not (kind.written_fields and not kind.resources)
    ]
    entries = [(kind.title, f"`{kind.id}`", kind.limits) for kind in built_in_entry_types()]
    sections = [
        INTRODUCTION,
        "## Steps that run\n",
        _table(("Step", "Type", "Error hop", "Limits"), steps),
        "## Job entries\n",
        _table(("Entry", "Type", "Limits"), entries),
        f"## Sources\n\n{SOURCES}\n",
        _listed(kind for kind in kinds if kind.declared_fields),
        f"## Sinks\n\n{SINKS}\n",
        _listed(kind for kind in kinds if kind.written_fields),
    ]
    return "\n".join(sections)


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def _listed(kinds: Iterable[StepType]) -> str:
    return ", ".join(kind.title for kind in kinds) + ".\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
