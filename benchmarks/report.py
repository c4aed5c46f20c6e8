"""The results as Markdown tables and a chart."""

from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

from benchmarks.measuring import Comparison, Footprint


def speed_table(comparisons: Sequence[Comparison]) -> str:
    def speed(value: float, unit: str) -> str:
        return f"{value / 1e6:.2f} M" if unit == "rows/s" else f"{1 / value:.2f} s"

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


def draw_chart(comparisons: Sequence[Comparison], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    shown = [each for each in reversed(comparisons) if each.unit == "rows/s"]
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart", "font.size": 9}):
        figure = Figure(figsize=(8, 0.9 + 0.38 * len(shown)), layout="constrained")
        axes = figure.subplots()
        places = range(len(shown))
        bars = axes.barh([at + 0.2 for at in places], [each.speed / 1e6 for each in shown], 0.4, label="kettle-bridge")
        axes.barh(
            [at - 0.2 for at in places],
            [each.baseline_speed / 1e6 for each in shown],
            0.4,
            color="0.7",
            label="baseline",
        )
        axes.bar_label(bars, [f"{each.ratio:.1f}×" for each in shown], padding=3)
        axes.set_yticks(places, [each.subject.replace("`", "") for each in shown])
        axes.set_xlabel("million rows a second")
        axes.margins(x=0.08)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="lower right", frameon=False)
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def replace_section(page: Path, name: str, text: str) -> None:
    before, start, rest = page.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    page.write_text(f"{before}{start}{text}\n{rest[rest.index('<!-- end -->') :]}", encoding="utf-8")
