"""`kettle-bridge verify`: runs both engines on the same rows, and shows where they differ."""

import argparse
import json
import logging
from dataclasses import replace
from itertools import islice
from pathlib import Path

from kettle_bridge.api.verification import Outcome, differences, has_order, listed, outcome
from kettle_bridge.cli.options import add_load_options
from kettle_bridge.cli.tables import add_input_options, open_inputs
from kettle_bridge.connectors.atomic_output import atomic_output
from kettle_bridge.documents.install import PdiNotFoundError, find_install
from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.plan.resources import Access
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.survey import survey

_SAVED_FORMAT = {"format": "kettle-bridge verify", "version": 1}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("transformation", metavar="FILE.ktr")
    add_input_options(parser)
    parser.add_argument("--show", type=int, default=10, metavar="N", help="differing rows to show (default: 10)")
    saved = parser.add_mutually_exclusive_group()
    saved.add_argument("--save", metavar="FILE", help="keep PDI's rows in this file, for --against")
    saved.add_argument("--against", metavar="FILE", help="compare with the rows that --save kept; needs no PDI")
    add_load_options(parser, engine=False)


def run(arguments: argparse.Namespace) -> int:
    if not arguments.against:
        _require_pdi(arguments.kettle_home)
    logging.getLogger("kettle_bridge.pdi").setLevel(logging.WARNING)
    transformation, readers = open_inputs(arguments)
    request = transformation.request
    _refuse_writing(request)
    saved = _saved_outcome(arguments.against, request) if arguments.against else None
    tables = {name: reader.read_all() for name, reader in readers.items()}
    arrow = outcome(replace(request, engine="arrow"), tables)
    pdi = saved or outcome(replace(request, engine="pdi"), tables)
    if arguments.save:
        with atomic_output(arguments.save) as file:
            file.write(json.dumps(_SAVED_FORMAT | listed(pdi)).encode() + b"\n")
    ordered = has_order(request.document, request.input_steps, request.output_steps)
    if not ordered:
        print("Kettle gives these rows in no fixed order, so they are compared sorted.")
        arrow, pdi = listed(arrow, ordered), listed(pdi, ordered)
    found = differences(arrow, pdi)
    if shown := list(islice(found, max(1, arguments.show))):
        print(f"The engines differ in {len(shown) + sum(1 for _ in found):,} places. The first:", *shown, sep="\n  ")
        return 1
    if "fails_in" in pdi:
        print(f"Both engines fail in step '{pdi['fails_in']}', so no rows were compared.")
        return 1
    rows = sum(1 for output in pdi["outputs"].values() for _ in output["rows"])
    print(f"The engines agree on all {rows:,} rows." + " PDI's are the saved ones." * bool(saved))
    return 0


def _require_pdi(kettle_home: str | None) -> None:
    try:
        find_install(kettle_home)
    except PdiNotFoundError as missing:
        advice = "Without a PDI, verify compares with rows that were saved from one: pass --against FILE."
        raise PdiNotFoundError(f"{missing} {advice}") from None


def _refuse_writing(request: Request) -> None:
    writers = dict.fromkeys(step for step, resource in survey(request).resources if resource.access is Access.WRITE)
    if writers:
        raise KettleBridgeError(
            f"{request.document.file}: {quoted(writers)} would write once for each engine. "
            "Name a step before that with --output-step."
        )


def _saved_outcome(path: str, request: Request) -> Outcome:
    try:
        match json.loads(Path(path).read_bytes()):
            case {"version": 1, "fails_in": str(step)}:
                return {"fails_in": step}
            case {"version": 1, "outputs": dict(outputs)} if all(map(_is_table, outputs.values())):
                if set(outputs) == set(request.output_steps):
                    return {"outputs": outputs}
                raise KettleBridgeError(f"{path}: holds the rows of {quoted(outputs)}. Name that with --output-step.")
    except (ValueError, RecursionError):
        pass
    raise KettleBridgeError(f"{path}: is not a file that verify --save wrote. Save it again.")


def _is_table(output: object) -> bool:
    match output:
        case {"fields": list(fields), "rows": list(rows)}:
            are_pairs = all(isinstance(each, list) and list(map(type, each)) == [str, str] for each in fields)
            return are_pairs and all(isinstance(row, list) and len(row) == len(fields) for row in rows)
    return False
