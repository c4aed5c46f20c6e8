"""The results as Markdown tables."""

from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

from benchmarks.measuring import Comparison, Footprint


def speed_table(comparisons: Sequence[Comparison]) -> str:
    def speed(value: float, unit: str) -> str:
        return f"{float(f'{value:.3g}'):,.0f}" if unit == "rows/s" else f"{1 / value:.2f} s"

    def ratios(each: Comparison) -> tuple[str, str]:
        if each.unit == "rows/s":
            return f"{each.ratio:.2f}", f"{each.target:g}"
        return f"{1 / each.ratio:.2f} as long", f"at most {1 / each.target:g}"

    rows = [
        (
            each.subject,
            speed(each.speed, each.unit),
            each.baseline,
            speed(each.baseline_speed, each.unit),
            *ratios(each),
            "yes" if each.ratio >= each.target else "**no**",
        )
        for each in comparisons
    ]
    return tabulate(
        rows, ("", "Rows/s", "Against", "Rows/s", "Ratio", "Target", "Met"), "github", disable_numparse=True
    )


def memory_table(footprints: Sequence[Footprint], rows: int) -> str:
    cells = [
        (each.subject, f"{each.few_rows / 1e6:,.0f} MB", f"{each.all_rows / 1e6:,.0f} MB", each.note)
        for each in footprints
    ]
    return tabulate(cells, ("", f"{rows // 10:,} rows", f"{rows:,} rows", ""), "github")


def replace_section(page: Path, name: str, text: str) -> None:
    """A section that the page lacks goes to its end."""
    before, _, rest = page.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    after = rest.partition("<!-- end -->\n")[2]
    page.write_text(f"{before}<!-- {name} -->\n{text}\n<!-- end -->\n{after}", encoding="utf-8")
