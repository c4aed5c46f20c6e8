import socket

import ifaddr
import pyarrow as pa
import pytest

from kettle_bridge import Transformation
from kettle_bridge.connectors import host
from tests.support.ktr import chain, step


def information(tmp_path, kind, engine):
    ktr = chain(step("SystemInfo", fields={"field": [{"name": "value", "type": kind}]}))
    return (
        Transformation.load(ktr.write(tmp_path / "x.ktr"), engine=engine).run(pa.table({"n": [1]}))["value"][0].as_py()
    )


@pytest.mark.pdi
def test_the_address_is_pdis(tmp_path):
    assert information(tmp_path, "IP address", "arrow") == information(tmp_path, "IP address", "pdi")


def test_the_name_is_that_of_the_address_which_is_not_loopback(tmp_path, monkeypatch):
    def adapter(name, *addresses):
        return ifaddr.Adapter(name, name, [ifaddr.IP(address, 8, name) for address in addresses])

    adapters = [adapter("lo", "127.0.0.1", ("::1", 0, 0)), adapter("eth0", "192.0.2.7", ("fe80::7", 0, 2))]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    monkeypatch.setattr(socket, "gethostbyaddr", lambda address: [{"192.0.2.7": "etl.example"}.get(address, address)])
    host.host_name.cache_clear()
    try:
        assert information(tmp_path, "Hostname", "arrow") == "etl.example"
    finally:
        host.host_name.cache_clear()


@pytest.mark.pdi
def test_the_operating_system_has_javas_name(tmp_path):
    ktr = chain(
        step(
            "GetVariable",
            fields={"field": [{"name": "value", "variable": "${os.name} ${os.arch} ${os.version}", "type": "String"}]},
        )
    )
    ours, pdi = (Transformation.load(ktr.write(tmp_path / "x.ktr"), engine=engine) for engine in ("arrow", "pdi"))
    assert ours.run(pa.table({"n": [1]})) == pdi.run(pa.table({"n": [1]}))
