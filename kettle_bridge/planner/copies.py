"""Steps that Kettle runs in several copies. The plan runs one, which is exact only where rows do not meet."""

from kettle_bridge.documents.element import to_int
from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.documents.variables import substitute
from kettle_bridge.errors import Origin
from kettle_bridge.plan.operators import External, Operator, Union
from kettle_bridge.plan.stream import Stream, row_parent

MAX_COPIES = 10_000


def copies_of(document: TransformationDocument, name: str, settings: Settings) -> int:
    written = document.steps[name].options.text("copies") or "1"
    copies = to_int(substitute(written, settings.variables).strip(), -1)
    if not 1 <= copies <= MAX_COPIES:
        raise Origin(document.file, name).error(
            f"its number of copies is '{written}'. Set that to a number from 1 to {MAX_COPIES:,}."
        )
    return copies


def check_placement(origin: Origin, document: TransformationDocument, name: str) -> None:
    options = document.steps[name].options
    if (options.text("partitioning/method") or "none").lower() != "none":
        raise origin.unsupported("Kettle's own partitioning of a step is not supported", "partitioned step")
    if options.child("remotesteps/input").children or options.child("remotesteps/output").children:
        raise origin.unsupported("remote steps are not supported")


def check_copies(origin: Origin, incoming: list[Stream], ends: list[Operator]) -> None:
    """Each copy sees only some rows, so all that lies between the hops and the step's ends must go row by row."""
    arrivals = {stream.operator for stream in incoming}
    seen, pending = set(arrivals), list(ends)
    while pending:
        operator = pending.pop()
        if operator in seen:
            continue
        seen.add(operator)
        stateful = isinstance(operator, External) and not (
            operator.program.row_by_row or getattr(operator.program, "allows_copies", False)
        )
        if stateful or not (type(operator) is Union or row_parent(operator)):
            raise origin.unsupported(
                "it runs in several copies, and its rows depend on how they are shared out; set it to one copy",
                "several copies of a step that spans rows",
            )
        pending += operator.inputs
