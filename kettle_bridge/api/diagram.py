"""A transformation's steps and hops as an SVG picture, at Spoon's own positions, for notebooks."""

from html import escape
from math import hypot

from kettle_bridge.documents.transformation import Hop, TransformationDocument
from kettle_bridge.errors import Origin
from kettle_bridge.errors.masking import masked, without_secrets
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.survey import survey

_COLOURS = {
    "your rows": "#0072b2",
    "result": "#0072b2",
    "Arrow engine": "#007a5a",
    "PDI": "#8a6d00",
    "needs PDI": "#c44f00",
    "problem": "#b00020",
    "does not run": "#767676",
}
_HALF_ICON, _MARGIN = 16, 80

Point = tuple[int, int]


def diagram(request: Request) -> str:
    document = request.document
    points = _positions(document)
    left, top = (min(point[axis] for point in points.values()) - _MARGIN for axis in (0, 1))
    right, bottom = (max(point[axis] for point in points.values()) + _MARGIN for axis in (0, 1))
    with without_secrets(request.settings.secrets):
        steps = [_step(document, name, points[name], *place) for name, place in _places(request).items()]
    hops = [_hop(document, hop, points) for hop in document.hops if points[hop.source] != points[hop.target]]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="{left} {top} {right - left} {bottom - top}" '
        f'width="{right - left}" style="max-width:100%;background:#fff" font-family="sans-serif" font-size="11" '
        f'text-anchor="middle"><title>{escape(document.name)}</title>'
        '<marker id="kettle-hop" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto">'
        f'<path d="M0 0 8 4 0 8z" fill="#555"/></marker>{"".join(hops + steps)}</svg>'
    )


def _positions(document: TransformationDocument) -> dict[str, Point]:
    """A file that Spoon has never drawn gets its steps in a row."""
    return {
        name: (step.options.integer("GUI/xloc", 128 * at), step.options.integer("GUI/yloc", 0))
        for at, (name, step) in enumerate(document.steps.items())
    }


def _places(request: Request) -> dict[str, tuple[str, str]]:
    """Where each step runs, and why."""
    found = survey(request)
    engine = "PDI" if found.refusals or request.engine == "pdi" else "Arrow engine"

    def place(name: str) -> tuple[str, str]:
        prefix = str(Origin(request.document.file, name))
        for label, errors in (("problem", found.problems), ("needs PDI", found.refusals)):
            if reasons := [str(error) for error in errors if str(error).startswith(prefix)]:
                return label, "\n".join(reasons)
        if name in request.input_steps or name in request.output_steps:
            return "your rows" if name in request.input_steps else "result", ""
        return engine if name in found.outline.running else "does not run", ""

    return {name: place(name) for name in request.document.steps}


def _step(document: TransformationDocument, name: str, point: Point, place: str, reason: str) -> str:
    colour, side = _COLOURS[place], 2 * _HALF_ICON
    tip = escape(masked(f"{document.steps[name].type}\n{reason}".strip()))
    return (
        f'<g transform="translate({point[0]} {point[1]})"><title>{tip}</title>'
        f'<rect x="-{_HALF_ICON}" y="-{_HALF_ICON}" width="{side}" height="{side}" rx="6" fill="{colour}"/>'
        f'<text y="{_HALF_ICON + 14}">{escape(name)}</text>'
        f'<text y="{_HALF_ICON + 27}" fill="{colour}" font-style="italic">{place}</text></g>'
    )


def _hop(document: TransformationDocument, hop: Hop, points: dict[str, Point]) -> str:
    (x1, y1), (x2, y2) = points[hop.source], points[hop.target]
    inset = 1.5 * _HALF_ICON / hypot(x2 - x1, y2 - y1)
    dx, dy = (x2 - x1) * inset, (y2 - y1) * inset
    is_error = document.error_target(hop.source) == hop.target
    colour = "#ccc" if not hop.enabled else _COLOURS["problem"] if is_error else "#555"
    dashes = "2 4" if not hop.enabled else "6 3" if is_error else "none"
    return (
        f'<path d="M{x1 + dx:.0f} {y1 + dy:.0f} {x2 - dx:.0f} {y2 - dy:.0f}" stroke="{colour}" '
        f'stroke-dasharray="{dashes}" marker-end="url(#kettle-hop)"/>'
    )
