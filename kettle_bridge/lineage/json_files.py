"""Reads the JSON files that users write or keep."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from kettle_bridge.errors import KettleBridgeError


def read_json(path: str | PathLike[str], most_megabytes: int = 8) -> Any:
    try:
        if Path(path).stat().st_size > most_megabytes * 2**20:
            raise KettleBridgeError(f"{path}: larger than the limit of {most_megabytes} MB. Check the path.")
        return json.loads(Path(path).read_bytes(), object_pairs_hook=_each_key_once)
    except OSError as error:
        raise KettleBridgeError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    except RecursionError:
        raise KettleBridgeError(f"{path}: nested too deeply. Check the path.") from None
    except ValueError as error:
        raise KettleBridgeError(f"{path}: not valid JSON: {error}. Correct it, and save it as UTF-8.") from None


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        twice = next(key for key, first in zip(keys, [*found, None], strict=False) if key != first)
        raise ValueError(f"the key '{twice}' stands twice in one object")
    return found
