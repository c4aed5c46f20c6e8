import hashlib
import zlib
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import bytes_of, with_bytes
from kettle_bridge.engines.arrow.kernel import kernel
from kettle_bridge.plan.functions import digests


@kernel(digests.checksum)
def checksum(*parts: pa.Array, algorithm: str, separator: str) -> pa.Array:
    return pa.array(list(map(getattr(zlib, algorithm), _joined(parts, separator))), pa.int64())


@kernel(digests.digest)
def digest(*parts: pa.Array, algorithm: str, separator: str) -> pa.Array:
    hashed = map(partial(getattr(hashlib, algorithm), usedforsecurity=False), _joined(parts, separator))
    return pa.array([each.digest() for each in hashed], pa.binary())


@kernel(digests.hexadecimal)
def hexadecimal(data: pa.Array) -> pa.Array:
    starts, content = bytes_of(data)
    return with_bytes(data, 2 * starts, content.tobytes().hex().encode())


def _joined(parts: tuple[pa.Array, ...], separator: str) -> np.ndarray:
    binaries = (part.cast(pa.binary()).fill_null(b"") for part in parts)
    return pc.binary_join_element_wise(*binaries, separator.encode()).to_numpy(zero_copy_only=False)
