"""The argument parser of every command."""

import argparse
from typing import NoReturn

from kettle_bridge.errors.masking import masked


class MaskingParser(argparse.ArgumentParser):
    """argparse repeats the arguments that it rejects, and those may hold a password."""

    def error(self, message: str) -> NoReturn:
        super().error(masked(message))
