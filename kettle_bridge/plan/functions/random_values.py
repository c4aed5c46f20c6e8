"""Values that differ each time."""

import secrets
import time
import uuid
from functools import cache
from os import getpid

import numpy as np

from kettle_bridge.jdk.numbers import INT_MIN
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import DATE, INTEGER, NUMBER, STRING

_MULTICAST = 1 << 40


@function(DATE, can_fail=False, deterministic=False)
def now() -> int:
    return time.time_ns() // 1_000_000


@function(NUMBER, can_fail=False, deterministic=False)
def random_number() -> float:
    """From 0 up to 1. All of these draw from the system, so that forked workers never repeat each other."""
    return secrets.randbits(53) / 2**53


@function(INTEGER, can_fail=False, deterministic=False)
def random_integer() -> int:
    return secrets.randbits(32) + INT_MIN


@function(STRING, can_fail=False, deterministic=False)
def random_text() -> str:
    """63 bits in base 32."""
    return np.base_repr(secrets.randbits(63), 32).lower()


@function(STRING, can_fail=False, deterministic=False)
def random_hex(*, size: int) -> str:
    return secrets.token_hex(size)


@function(STRING, can_fail=False, deterministic=False)
def random_uuid(*, version: int) -> str:
    """Version 1 has the time and, as in Kettle, a made-up network address."""
    return str(uuid.uuid4() if version == 4 else uuid.uuid1(_address_of(getpid())))


@cache
def _address_of(_process: int) -> int:
    return secrets.randbits(48) | _MULTICAST
