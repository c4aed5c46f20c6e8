"""Reads and writes the JSON files that users write or keep."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from kettle_bridge.connectors.atomic_output import atomic_output
from kettle_bridge.errors import KettleBridgeError

_MOST_MEGABYTES = 8


def read_json(path: str | PathLike[str], most_megabytes: int = _MOST_MEGABYTES) -> Any:
    try:
        if Path(path).stat().st_size > most_megabytes * 2**20:
            raise KettleBridgeError(f"{path}: larger than the limit of {most_megabytes} MB. Check the path.")
        content = Path(path).read_bytes()
    except OSError as error:
        raise KettleBridgeError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    return parse_json(content, str(path))


def parse_json(content: bytes, source: str) -> Any:
    try:
        return json.loads(content, object_pairs_hook=_each_key_once, parse_constant=_no_constant)
    except RecursionError:
        raise KettleBridgeError(f"{source}: nested too deeply. Check that it is the right file.") from None
    except ValueError as error:
        raise KettleBridgeError(f"{source}: not valid JSON: {error}. Correct it, and save it as UTF-8.") from None


def write_json(path: str | PathLike[str], value: Any) -> None:
    """Replace the file in one step, so that a reader never sees half of it."""
    content = json.dumps(value, indent=2).encode() + b"\n"
    if len(content) > _MOST_MEGABYTES * 2**20:
        raise KettleBridgeError(
            f"{path}: would grow past the limit of {_MOST_MEGABYTES} MB. Remove what is not needed."
        )
    with atomic_output(path) as file:
        file.write(content)


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        twice = next(key for key, first in zip(keys, [*found, None], strict=False) if key != first)
        raise ValueError(f"the key '{twice}' stands twice in one object")
    return found
