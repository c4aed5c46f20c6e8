"""A workbook that a step fills in memory, and saves into the run's staged files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import pyarrow as pa

from kettle_bridge.connectors.files.locations import FileError, Location
from kettle_bridge.connectors.files.output import FileOutput
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.connectors.workbooks.workbook import Place, Style, Value, Workbook
from kettle_bridge.errors import KettleBridgeError, RowError
from kettle_bridge.jdk.zones import zone_named
from kettle_bridge.plan.session import Session

WorkbookT = TypeVar("WorkbookT", bound=Workbook)
_WIDEST = 255


class WorkbookFile(Generic[WorkbookT]):
    def __init__(
        self,
        session: Session,
        output: FileOutput,
        location: Location,
        kind: Callable[[bytes | None], WorkbookT],
        start_from: Location | None,
    ) -> None:
        content = staged_files(session).readable(start_from).read_bytes() if start_from else None
        with _reading(start_from):
            self.book = kind(content)
        self._file = output.open(session, location)
        self._widths: dict[int, int] = {}

    def put(self, place: Place, value: Value, style: Style) -> None:
        self.book.put(place, value, style)
        shown = len(value) if isinstance(value, str) else max(len(style.number_format or ""), 10)
        self._widths[place[1]] = max(self._widths.get(place[1], 0), shown)

    def save(self, fits_columns: bool) -> None:
        for column, width in self._widths.items() if fits_columns else ():
            self.book.set_width(column, min(width + 1, _WIDEST))
        with self._file.stream() as stream:
            self.book.save(stream)
        self._file.close()


def cell_values(
    arguments: Sequence[pa.Array], dates: Sequence[bool], timezone: str, to_day: Callable[[int], float]
) -> Iterator[tuple[Any, ...]]:
    zone = zone_named(timezone)
    columns = [array.to_pylist() for array in arguments]
    for at in (at for at, is_date in enumerate(dates) if is_date):
        instants = arguments[at].cast(pa.int64()).to_pylist()
        columns[at] = [None if instant is None else to_day(instant + zone.offset(instant)) for instant in instants]
    return zip(*columns, strict=True)


@contextmanager
def _reading(location: Location | None) -> Iterator[None]:
    try:
        yield
    except (KettleBridgeError, RowError):
        raise
    except Exception as error:  # The libraries raise whatever a damaged file leads them to.
        raise FileError(
            f"cannot read the workbook '{location}': it is damaged or of another format ({error})."
        ) from None
