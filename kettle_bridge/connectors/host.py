"""This machine's name and address, found as Kettle finds them."""

import socket
from collections.abc import Iterator
from functools import cache


def _interfaces() -> Iterator[list[str]]:
    """Their addresses. Java lists both in the reverse of the system's order."""
    import ifaddr

    for adapter in reversed(list(ifaddr.get_adapters())):
        yield [each.ip if isinstance(each.ip, str) else each.ip[0] for each in reversed(adapter.ips)]


def host_address() -> str:
    addresses = (address for interface in _interfaces() for address in interface)
    return next((each for each in addresses if ":" not in each and not each.startswith("127.")), "127.0.0.1")


@cache
def host_name() -> str:
    name = "localhost"
    for address_list in _interfaces():
        for address in address_list:
            was_found = name.lower() != "localhost"
            if ":" not in address or not was_found:
                name = _name_of(address)
            if was_found and ":" not in name:
                break
    return name


def _name_of(address: str) -> str:
    try:
        return socket.gethostbyaddr(address)[0]
    except OSError:
        return address
