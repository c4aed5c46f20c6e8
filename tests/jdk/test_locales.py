import pyarrow as pa
import pytest

from kettle_bridge import KettleBridgeError
from kettle_bridge.jdk import locales
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.jdk.locales import checked_environment
from tests.support.ktr import chain
from tests.support.samples import change, fanned_out


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("Z", "UTC"),
        ("+02:00", "Etc/GMT-2"),
        ("UTC-3", "Etc/GMT+3"),
        ("+05:30", "GMT+05:30"),
        ("PST", "America/Los_Angeles"),
    ],
)
def test_zones_are_spelt_as_java_reads_them(given, meant):
    assert checked_environment(Environment("PT-br", given)) == Environment("pt_BR", meant)


@pytest.mark.parametrize(
    ("environment", "hint"),
    [
        (Environment(locale="pt_BRA"), "'pt_BR'"),
        (Environment(timezone="europe/berlin"), "'Europe/Berlin'"),
        (Environment(timezone="../../etc"), "such as"),
    ],
)
def test_a_misspelt_setting_gets_a_hint(environment, hint):
    with pytest.raises(KettleBridgeError, match=hint):
        checked_environment(environment)


@pytest.mark.pdi
def test_every_locale_has_javas_names_and_weeks(oracle):
    masks = ("EEE EEEE MMM MMMM a Y-w W", "MMM", "MMMM")
    tags = locales._table()["locales"]
    changes = [change("v", "String", mask, date_format_locale=tag) for tag in tags for mask in masks]
    instants = [1_609_459_200_000 + month * 2_700_000_000 for month in range(14)]
    oracle.check_live(chain(fanned_out("v", changes)), {"v": pa.array(instants, pa.timestamp("ms", "UTC"))})
