import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import character_counts
from kettle_bridge.engines.arrow.date_reading import read_dates
from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.engines.arrow.kernels.conversion import parse_number
from kettle_bridge.engines.arrow.kernels.java import character_slices
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.plan.functions import javascript

kernel(javascript.leading_date)(read_dates)


@kernel(javascript.number_text)
def number_text(number: pa.Array) -> Partial:
    """Both write the fewest digits, but Arrow turns to an exponent sooner."""
    size = pc.abs(number)
    is_whole = pc.and_(pc.less(size, 2.0**53), pc.equal(number, pc.floor(number)))
    wholes = pc.if_else(is_whole, number, 0.0).cast(pa.int64()).cast(pa.string())
    texts = pc.if_else(is_whole, wholes, number.cast(pa.string())) if is_whole.false_count else wholes
    return Partial(texts, pc.invert(pc.or_(is_whole, pc.and_(pc.greater(size, 1e-5), pc.less(size, 1e9)))))


@kernel(javascript.units_between)
def units_between(text: pa.Array, start: pa.Array, end: pa.Array) -> Partial:
    last = pc.min_element_wise(end, character_counts(text), skip_nulls=False)
    first = pc.min_element_wise(start, last, skip_nulls=False)
    return character_slices(text, first, last, pc.greater_equal(first, 0))


@kernel(javascript.replace_first)
def replace_first(text: pa.Array, *, old: str, new: str) -> pa.Array:
    return pc.replace_substring(text, old, new, max_replacements=1)


@kernel(javascript.leading_number)
def leading_number(text: pa.Array, *, format: NumberFormat) -> Partial | None:
    return parse_number(text, format=format, lenient=True)
