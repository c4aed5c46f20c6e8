import pytest

from kettle_bridge import UnsupportedError
from tests.steps.row_samples import awkward, run_on_arrow, with_lines
from tests.support.ktr import with_error_hop
from tests.support.samples import BOTH_OUTPUTS, FAILS, rows_of


def checksum(names="", **options):
    defaults = {"checksumtype": "CRC32", "resultfieldName": "sum", "compatibilityMode": False}
    return with_lines("CheckSum", *({"name": name} for name in names), **defaults | options)


@pytest.mark.parametrize(
    ("algorithm", "form"),
    [("CRC32", "binary"), ("ADLER32", None), ("MD5", "string"), ("SHA-1", "binary"), ("SHA-256", "hexadecimal")],
)
def test_algorithms(oracle, algorithm, form):
    oracle.check(checksum(checksumtype=algorithm, resultType=form, fieldSeparatorString="|é"), awkward("k d y", 5))


@pytest.mark.parametrize("method", ["PENTAHO_STRINGS", "NATIVE_STRINGS"])
def test_methods(oracle, method):
    oracle.check(checksum("singbdp", evaluationMethod=method), awkward("s i n g b d p"))


def test_old_files_read_the_digest_as_text(oracle):
    oracle.check(checksum(checksumtype="SHA-1", resultType="hexadecimal", compatibilityMode=None), {"i": range(200)})


def test_a_null_has_no_bytes(oracle):
    data = {"s": [None, "a"], "k": [1, 2]}
    assert oracle.check(checksum(), data) == FAILS
    outcome = oracle.check(with_error_hop(checksum(), "X"), data, **BOTH_OUTPUTS)
    assert rows_of(outcome, "REJECTED") == [[None, 1, 1, "sum", "CheckSum001"]]


def test_a_rejected_row_that_would_spoil_the_next_is_refused(tmp_path):
    with pytest.raises(UnsupportedError, match="next checksum"):
        run_on_arrow(with_error_hop(checksum("ks"), "X"), tmp_path, {"s": [None, "a"], "k": [1, 2]})
