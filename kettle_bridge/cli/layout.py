"""Plain text tables."""

from collections.abc import Iterable, Sequence

from tabulate import tabulate


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Numbers stand to the right; text, even if it looks like a number, is left alone."""
    rows = list(rows)
    numeric = [bool(rows) and isinstance(rows[0][at], int) for at in range(len(header))]
    cells = [[f"{cell:,}" if isinstance(cell, int) else cell for cell in row] for row in rows]
    alignment = ["right" if is_number else "left" for is_number in numeric] if rows else None
    return tabulate(cells, header, disable_numparse=True, colalign=alignment)
