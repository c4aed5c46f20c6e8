"""Writes docs/steps.md from the step definitions: python docs/make_step_table.py"""

from pathlib import Path

from kettle_bridge.steps.registry import StepType, built_in_step_types

PAGE = Path(__file__).with_name("steps.md")
INTRODUCTION = """\
# Steps

<!-- Written by docs/make_step_table.py. Do not edit. -->

Any step runs on [your own PDI](pdi.md). This page lists what the Arrow engine does without one.
It honours every option of these steps, except those under "Limits", which it refuses with `UnsupportedError`.
"""
SOURCES = """\
The host's rows can replace any step. For these, the declared fields and formats are read as well.
Nothing is opened or connected to."""
SINKS = """\
Named as the output, these give the fields that they would have written, under the names that they would have
had there, and write nothing. Values keep their types: formats, and the choice of file or table, are the host's."""


def page() -> str:
    kinds = built_in_step_types()
    running = [kind for kind in kinds if kind.plan and not kind.written_fields]
    rows = [(kind.title, f"`{kind.id}`", "" if kind.error_code is None else "yes", kind.limits) for kind in running]
    table = [("Step", "Type", "Error hop", "Limits"), ("---",) * 4, *rows]
    sections = [
        INTRODUCTION,
        "## Steps that run\n",
        "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in table),
        f"## Sources\n\n{SOURCES}\n",
        _listed([kind for kind in kinds if kind.declared_fields]),
        f"## Sinks\n\n{SINKS}\n",
        _listed([kind for kind in kinds if kind.written_fields]),
    ]
    return "\n".join(sections)


def _listed(kinds: list[StepType]) -> str:
    return "".join(f"- {kind.title} (`{kind.id}`)\n" for kind in kinds)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
