"""`kettle-bridge verify`: runs both engines on the same rows, and shows where they differ."""

import argparse
import logging
from dataclasses import replace
from itertools import islice

from kettle_bridge.api.verification import differences, has_order, listed, outcome
from kettle_bridge.cli.options import add_load_options
from kettle_bridge.cli.tables import add_input_options, open_inputs
from kettle_bridge.documents.install import find_install


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("transformation", metavar="FILE.ktr")
    add_input_options(parser)
    parser.add_argument("--show", type=int, default=10, metavar="N", help="differing rows to show (default: 10)")
    add_load_options(parser, engine=False)


def run(arguments: argparse.Namespace) -> int:
    find_install(arguments.kettle_home)
    logging.getLogger("kettle_bridge.pdi").setLevel(logging.WARNING)
    transformation, readers = open_inputs(arguments)
    request = transformation.request
    tables = {name: reader.read_all() for name, reader in readers.items()}
    arrow, pdi = (outcome(replace(request, engine=engine), tables) for engine in ("arrow", "pdi"))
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
    print(f"The engines agree on all {rows:,} rows.")
    return 0
