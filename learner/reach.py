"""Whether a host is public, judged by its address or name alone."""

import ipaddress
from enum import IntEnum
from functools import lru_cache

_LOCAL_SUFFIXES = (".local", ".localdomain", ".internal", ".intranet", ".lan", ".home", ".corp", ".arpa")
_CARRY_IPV4 = tuple(map(ipaddress.IPv6Network, ("::ffff:0:0/96", "64:ff9b::/96", "::/96")))


class Reach(IntEnum):
    PUBLIC = 0
    LOCAL = 1
    LOOPBACK = 2


@lru_cache(maxsize=4096)
def reach_of(host: str) -> Reach:
    host = host.strip("[]").lower().rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        if host == "localhost" or host.endswith(".localhost"):
            return Reach.LOOPBACK
        return Reach.LOCAL if "." not in host or host.endswith(_LOCAL_SUFFIXES) else Reach.PUBLIC
    if not address.is_loopback and any(address in network for network in _CARRY_IPV4):
        address = ipaddress.IPv4Address(address.packed[-4:])
    if address.is_loopback or address.is_unspecified:
        return Reach.LOOPBACK
    return Reach.PUBLIC if address.is_global and not address.is_multicast else Reach.LOCAL
