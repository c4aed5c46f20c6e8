"""Kylo's styles file: how feeds and each type of datasource look on the page."""

import re
from os import PathLike
from typing import Any

from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.lineage.json_files import read_json

_SHAPES = ("box", "square", "ellipse", "circle", "dot", "database", "diamond", "icon", "text")
_DEFAULTS: dict[str, dict[str, Any]] = {
    "feed": {"shape": "box", "color": {"background": "#e3edff", "border": "#5b84d6"}},
    "job": {"shape": "diamond", "color": {"background": "#efe8ff", "border": "#8a6bd1"}},
    "currentFeed": {},
    "datasource": {"shape": "ellipse", "color": {"background": "#f1f3f6", "border": "#7c8797"}},
    "DatabaseDatasource": {"shape": "database", "color": {"background": "#e1f5e9", "border": "#3f9d68"}},
    "FileDatasource": {"shape": "square", "color": {"background": "#fff5dc", "border": "#c9962a"}},
    "WebServiceDatasource": {"shape": "ellipse", "color": {"background": "#dff4f7", "border": "#3399aa"}},
}
_COLOUR = re.compile(r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})|[a-z]+|(?:rgb|hsl)a?\([\d\s.,%/]+\)", re.IGNORECASE)
# For each key: the part that a plain string stands for, and all its parts.
_COMPOUND = {
    "color": ("background", ("background", "border", "highlight", "hover")),
    "font": ("color", ("color", "size", "face")),
    "icon": ("code", ("code", "color", "size", "face")),
}
_KEYS = ("shape", "size", *_COMPOUND)


Styles = dict[str, dict[str, Any]]


def read_styles(path: str | PathLike[str] | None) -> Styles:
    return checked_styles(read_json(path), str(path)) if path else {}


def checked_styles(given: Any, source: str) -> Styles:
    if not isinstance(given, dict):
        raise KettleBridgeError(f"{source}: must hold an object with a style for 'feed' or a type of datasource.")
    return {name: _checked(style, f"{source}: style '{name}'") for name, style in given.items()}


def styles_in_force(given: Styles) -> Styles:
    # In Kylo a job is a feed like any other.
    own = given | {"job": given.get("feed", {}) | given.get("job", {})}
    return {name: _DEFAULTS.get(name, _DEFAULTS["datasource"]) | own.get(name, {}) for name in (*_DEFAULTS, *own)}


def _checked(style: Any, place: str) -> dict[str, Any]:
    if not isinstance(style, dict) or not set(style) <= set(_KEYS):
        found = f", not {quoted(key for key in style if key not in _KEYS)}" if isinstance(style, dict) else ""
        raise KettleBridgeError(f"{place}: must be an object with some of the keys {quoted(_KEYS)}{found}.")
    checked = {key: value for key, value in style.items() if value is not None}
    if "shape" in checked:
        checked["shape"] = str(checked["shape"]).strip().lower()
    if checked.get("shape", "box") not in _SHAPES:
        raise KettleBridgeError(f"{place}: there is no shape {checked['shape']!r}. Use one of {quoted(_SHAPES)}.")
    _check_value("size", checked.get("size", 1), place)
    for key in checked.keys() & _COMPOUND.keys():
        main, parts = _COMPOUND[key]
        checked[key] = value = checked[key] if isinstance(checked[key], dict) else {main: checked[key]}
        if unknown := value.keys() - parts:
            raise KettleBridgeError(f"{place}: '{key}' has no part {quoted(sorted(unknown))}. Use {quoted(parts)}.")
        for part in value.keys() - {"highlight", "hover"}:
            _check_value(part, value[part], f"{place}: '{key}'")
    return checked


def _check_value(part: str, value: Any, place: str) -> None:
    if part == "size":
        wanted, is_right = "a number from 1 to 200", type(value) in (int, float) and 1 <= value <= 200
    elif part in ("face", "code"):
        wanted, is_right = "a string", isinstance(value, str)
    else:
        wanted, is_right = "a CSS colour", isinstance(value, str) and bool(_COLOUR.fullmatch(value))
    if not is_right:
        raise KettleBridgeError(f"{place}: '{part}' is {value!r}. Make it {wanted}.")
