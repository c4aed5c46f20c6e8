import pytest

from kettle_bridge.jdk import locales, zones
from tests.jdk.tables import tables


def facts_by_zone(table):
    return {zone: (*facts[:2], table["names"][facts[2]]) for zone, facts in table["zones"].items()}


@pytest.mark.server
def test_the_tables_of_locales_and_zones_are_the_jvms():
    made = tables()
    assert locales._table() == made["locales.json"]
    ours, javas = facts_by_zone(zones._table()), facts_by_zone(made["zones.json"])
    if made["zones.json"]["tzdb"] == zones._table()["tzdb"]:
        assert list(ours.items()) == list(javas.items())
    else:  # Each release of the time zone database changes a few zones.
        assert len(ours.items() - javas.items()) < 15
