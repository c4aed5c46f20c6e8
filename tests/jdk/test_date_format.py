import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.ktr import chain
from tests.support.samples import (
    BOTH_OUTPUTS,
    FAILS,
    assert_refused,
    change,
    changing,
    fanned_out,
    rejecting,
    rows_of,
)

INSTANTS = [
    *(None, 0, -1, 1_577_934_245_006, 1_609_459_200_000, 1_546_214_400_000, 253_402_300_799_999),
    *(1_603_585_800_000, 1_603_589_400_000),  # the repeated hour in Berlin
    *(-12_219_292_800_000, -12_219_292_800_001, -62_135_769_600_001),  # the end of the Julian calendar, and 1 BC
    *(-2_208_988_800_000, -2_208_988_800_001, 4_118_068_800_000),  # Java's zone history begins; summer in 2100
]
DATES = {"v": pa.array(INSTANTS, pa.timestamp("ms", "UTC"))}
TEXTS = {
    "yyyy-MM-dd": [
        "2020-02-29",
        "2021-02-29",
        "2020-1-2",
        "20-01-02",
        "2020-13-01",
        " 2020- 1-02x",
        "1582-10-10",
        "1500-02-29",
        "0000-01-01",
        "2020-01",
        "2E3-01-01",
        "",
        None,
    ],
    "yyyyMMddHHmm": ["202003290230", "202010250230", "20200101000", "2020010100", "202001012400"],
    "M/d/yy h:mm a": ["1/2/20 3:04 PM", "1/2/99 12:00 am", "1/2/2020 13:00 PM", "1/2/5 0:00 AM"],
    "EEE, d MMM yyyy": ["Thu, 2 Jan 2020", "THURSDAY, 2 january 2020", "Fri, 2 Jan 2020", "Thu, 2 Jn 2020"],
    "yyyy-MM-dd'T'HH:mmXXX": ["2020-01-02T03:04Z", "2020-01-02T03:04-05:30", "2020-01-02T03:04+0530"],
    "yyyy-MM-dd HH z": [
        "2020-07-01 12 PDT",
        "2020-07-01 12 PST",
        "2020-01-01 12 GMT+5:30",
        "2020-01-01 12 -0800",
        "2020-01-01 12 XYZ",
    ],
    "YYYY-MM-dd": ["2020-06-15", "2020-12-27"],
    "yyyy-ww-u": ["2020-01-1", "2020-53-7", "2021-10-3"],
    "yyyy-mm-DD": ["2020-10-366", "2021-10-366"],
    "hh:mm:ss.SSS": ["12:00:00.5", "01:02:03.12345", "13:00:00.000"],
}


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "America/St_Johns", "GMT+5:45", "Europe/Dublin", "Nowhere"])
def test_writing(oracle, zone):
    masks = [None, "G y yy yyyyy M MMM MMMM d E EEEE u", "H k K h a m s S SSSS", "D F w W Y YY", "z zzzz Z X XX XXX ''"]
    changes = [change("v", "String", mask, date_format_timezone=zone) for mask in masks]
    assert rows_of(oracle.check(chain(fanned_out("v", changes)), DATES))


def test_writing_in_other_locales(oracle):
    locales = ["de_DE", "pt_BR", "es_ES", "fr", "ru_RU", "zh_CN", "en_GB"]
    changes = [
        change("v", "String", mask, date_format_locale=tag) for tag in locales for mask in ("EEEE d MMMM a Y-w", "MMMM")
    ]
    assert rows_of(oracle.check(chain(fanned_out("v", changes)), {"v": DATES["v"][:6]}))


@pytest.mark.parametrize("lenient", ["false", "true"])
@pytest.mark.parametrize("mask", TEXTS)
def test_reading(oracle, mask, lenient):
    ktr = rejecting(
        changing(change("v", "Date", mask, date_format_lenient=lenient, date_format_timezone="Europe/Berlin"))
    )
    assert "outputs" in oracle.check(ktr, {"v": TEXTS[mask]}, **BOTH_OUTPUTS)


def test_writing_timestamps(oracle):
    masks = [None, "yyyy-MM-dd HH:mm:ss.SSSSSS", "ss.SSS", "SSSS 'at' HH", "yyyy"]
    values = pa.array([None, 0, -1, 5_000, 1_577_934_245_123_456], pa.timestamp("us", "UTC"))
    assert rows_of(oracle.check(chain(fanned_out("v", [change("v", "String", mask) for mask in masks])), {"v": values}))


def test_reading_timestamps(oracle):
    texts = [
        "2020-01-02 03:04:05",
        " 2020-2-31 25:4:5.25 ",
        "2020/01/02 03:04:05.123456000",
        "2020/01/02 03:04:05.5",
        "x",
        "",
    ]
    outcome = oracle.check(rejecting(changing(change("v", "Timestamp"))), {"v": texts}, **BOTH_OUTPUTS)
    assert len(rows_of(outcome, "REJECTED")) == 1


@pytest.mark.parametrize(("kind", "mask"), [("Date", "yyyy-MM-ddTHH"), ("Timestamp", "dd/MM/yyyy")])
def test_some_failures_pass_the_error_hop(oracle, kind, mask):
    ktr = rejecting(changing(change("v", kind, mask)), described=False)
    assert oracle.check(ktr, {"v": ["01/02/2020", "x"]}, **BOTH_OUTPUTS) == FAILS


@pytest.mark.parametrize(("mask", "locale"), [("yyyy", "th_TH"), ("MMM", "xx_YY"), ("G", "pt_BR"), ("zzzz", "de_DE")])
def test_unknown_names_are_refused(tmp_path, mask, locale):
    assert_refused(chain(changing(change("day", "String", mask, date_format_locale=locale))), tmp_path, locale)


def test_nanoseconds_are_refused(tmp_path):
    data = pa.table({"v": ["2020-01-02 03:04:05.123456789"]})
    assert_refused(chain(changing(change("v", "Timestamp"))), tmp_path, "microseconds", data)


@pytest.mark.pdi
@given(
    st.lists(
        st.sampled_from(["yyyy", "MM", "MMM", "dd", "HH", "mm", "EEE", "ww", "D", "a", "Z"]), min_size=1, max_size=6
    ),
    st.sampled_from(["Europe/Amsterdam", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata", "PST"]),
    st.lists(st.integers(-(10**13), 2 * 10**12), min_size=20, max_size=20),
)
def test_generated_dates_there_and_back(oracle, letters, zone, instants):
    formats = {"mask": " ".join(letters), "date_format_timezone": zone}
    written = changing(change("v", "String", **formats), name="Write")
    ktr = rejecting(written, changing(change("v", "Date", **formats)))
    oracle.check_live(ktr, {"v": pa.array(instants, pa.timestamp("ms", "UTC"))}, **BOTH_OUTPUTS)
