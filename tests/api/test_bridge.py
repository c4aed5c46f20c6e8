import gc
import math
import subprocess
import sys
import threading
from datetime import date, datetime, timezone
from decimal import Decimal

import pytest

from kettle_bridge import FieldHolder, KettleBridge, KettleBridgeError, StepError
from kettle_bridge.udfs.pig_udf import RunKettleTrans
from tests.engines.pdi.support import PUT, java_step
from tests.support.ktr import chain, injector
from tests.support.steps import filter_above, sequence, sort, to_integer
from tests.udfs.support import FULLNAME, ROOT

NUMBERS = injector(n="Integer")


@pytest.fixture(params=["arrow", pytest.param("pdi", marks=pytest.mark.pdi)])
def bridge(request):
    with KettleBridge(timezone="UTC").init(engine=request.param) as bridge:
        yield bridge


@pytest.fixture
def start(bridge, tmp_path):
    return lambda ktr, *fields: bridge.start_transformation(ktr.write(tmp_path / "x.ktr"), fields or None)


def rest(bridge):
    return list(iter(bridge.next_row, None))


def test_each_row_comes_out_before_the_next_goes_in(bridge):
    fields = [bridge.get_field_holder("LastName", "String"), bridge.get_field_holder("firstname", "string")]
    assert bridge.start_transformation(FULLNAME, fields).names == ["fullname"]
    assert bridge.next_row() is None
    for last, first in [("jwcdf-name", "fsj-firstname"), ("b", "ß")]:
        bridge.add_row([last, first])
        assert rest(bridge) == [[f"{first.upper()} {last}"]]
    bridge.finish_transformation()
    assert bridge.next_row() is None


def test_steps_keep_their_state_and_may_drop_rows(bridge, start):
    start(chain(filter_above("n", 1), sequence(), input=NUMBERS))
    seen = []
    for n in (5, 0, 7):
        bridge.add_row((n,))
        seen.append(bridge.next_row())
    assert seen == [[5, 1], None, [7, 2]]


def test_rows_that_are_held_back_are_readable_after_finishing(bridge, start):
    for _ in range(2):
        start(chain(sort("n"), input=NUMBERS))
        for n in (3, None, 1):
            bridge.add_row([n])
            assert bridge.next_row() is None
        bridge.finish_transformation()
        assert rest(bridge) == [[None], [1], [3]]


def test_many_rows_keep_their_order(bridge, start):
    start(chain(input=NUMBERS))
    for n in range(20_000):
        bridge.add_row([n])
    first = bridge.next_row()
    bridge.finish_transformation()
    assert [first, *rest(bridge)] == [[n] for n in range(20_000)]


def test_all_eight_types_cross_unchanged(bridge, start):
    values = {
        "String": "a\t😀",
        "Integer": -(2**63),
        "Number": -math.inf,
        "BigNumber": Decimal("1." + "0" * 50 + "10"),
        "Boolean": False,
        "Date": datetime(9999, 12, 31, 23, 59, 59, 999000),
        "Timestamp": datetime(1969, 1, 1, 0, 0, 0, 1),
        "Binary": b"\x00\xff",
    }
    start(chain(), *(bridge.get_field_holder(kind, kind) for kind in values))
    for row in (list(values.values()), [None] * 8):
        bridge.add_row(row)
        assert repr(bridge.next_row()) == repr(row)


def test_a_failure_is_raised_until_the_next_start(bridge, start):
    start(chain(to_integer("s"), input=injector(s="String")))
    bridge.add_row(["one"])
    for call in (bridge.next_row, bridge.next_row, bridge.finish_transformation, lambda: bridge.add_row(["1"])):
        with pytest.raises(StepError, match="step 'Parse'"):
            call()
    start(chain(input=NUMBERS))
    bridge.add_row([1])
    assert bridge.next_row() == [1]


def test_finishing_reports_a_failure_in_rows_that_nobody_read(bridge, start):
    start(chain(to_integer("s"), input=injector(s="String")))
    bridge.add_row(["one"])
    with pytest.raises(StepError, match="step 'Parse'"):
        bridge.finish_transformation()


def test_calls_out_of_turn_are_refused(bridge, start):
    with pytest.raises(KettleBridgeError, match="start_transformation first"):
        bridge.add_row([1])
    start(chain(input=NUMBERS))
    with pytest.raises(KettleBridgeError, match="is running"):
        start(chain(input=NUMBERS))
    bridge.finish_transformation()
    with pytest.raises(KettleBridgeError, match="is finished"):
        bridge.add_row([1])


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        *[("Integer", value) for value in (2**63, 1.5, True, "1")],
        ("Number", 2**53 + 1),
        ("BigNumber", 0.1),
        ("BigNumber", Decimal("NaN")),
        ("String", b"a"),
        ("Date", datetime(2020, 1, 1, microsecond=1)),
    ],
)
def test_a_value_is_never_bent_to_fit(tmp_path, kind, value):
    with KettleBridge() as bridge:
        bridge.start_transformation(chain(input=injector(v=kind)).write(tmp_path / "x.ktr"))
        with pytest.raises(StepError, match=f"step 'INPUT': field 'v': the value .* is no {kind}"):
            bridge.add_row([value])
        with pytest.raises(StepError, match="a list of 1 values"):
            bridge.add_row([None, None])
        assert bridge.next_row() is None


def test_dates_are_the_wall_clock_until_one_has_a_zone(tmp_path):
    with KettleBridge(timezone="Europe/Berlin") as bridge:
        bridge.start_transformation(chain(input=injector(d="Date")).write(tmp_path / "x.ktr"))
        bridge.add_row([date(2021, 7, 1)])
        assert bridge.next_row() == [datetime(2021, 7, 1)]
        bridge.add_row([datetime(2021, 10, 31, 0, 30, tzinfo=timezone.utc)])
        assert bridge.next_row()[0].isoformat() == "2021-10-31T02:30:00+02:00"


def test_what_it_cannot_honour_is_refused(tmp_path):
    with pytest.raises(KettleBridgeError, match="no option 'bignumber'"):
        KettleBridge(bignumber="text")
    with pytest.raises(KettleBridgeError, match="no type 'Text'"):
        KettleBridge.get_field_holder("s", "Text")
    with pytest.raises(KettleBridgeError, match="formats of its own"):
        KettleBridge().start_transformation(FULLNAME, [FieldHolder("firstname", "String", trim="both")])
    with pytest.raises(KettleBridgeError, match="No PDI was found"):
        KettleBridge().init(engine="pdi", kettle_home=tmp_path)


def test_the_class_path_is_that_of_the_install(tmp_path):
    (tmp_path / "lib").mkdir()
    jars = [tmp_path / "lib" / f"kettle-{name}-9.4.jar" for name in ("core", "engine")]
    for jar in jars:
        jar.touch()
    assert KettleBridge(kettle_home=tmp_path).get_kettle_classpath()[-2:] == list(map(str, jars))


def test_a_forgotten_bridge_leaves_no_thread():
    before = set(threading.enumerate())
    KettleBridge(engine="arrow").start_transformation(FULLNAME)
    gc.collect()
    assert set(threading.enumerate()) <= before


@pytest.mark.pdi
def test_a_slow_java_class_is_waited_for(tmp_path):
    slow = java_step(f"try {{ Thread.sleep(300L); }} catch (InterruptedException e) {{ }} {PUT} {PUT}")
    with KettleBridge(timezone="UTC") as bridge:
        bridge.start_transformation(chain(slow, input=NUMBERS).write(tmp_path / "x.ktr"))
        bridge.add_row([1])
        assert rest(bridge) == [[1], [1]]


def test_the_example():
    done = subprocess.run([sys.executable, ROOT / "examples" / "embedding.py"], capture_output=True, text=True)
    assert done.stdout == "['FSJ-FIRSTNAME jwcdf-name']\n['ADA Lovelace']\n"


def test_the_packaged_udf_takes_only_one_string_for_each_row(tmp_path):
    assert RunKettleTrans(str(FULLNAME), bytearray(b"a"), "b") == "A b"
    with pytest.raises(KettleBridgeError, match="kettle-pig --udf"):
        RunKettleTrans(str(chain(input=NUMBERS).write(tmp_path / "x.ktr")), 1)
