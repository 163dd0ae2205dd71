"""The built-in, model-labelled evidence about well-known ad networks."""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from learner.urls import parse_url

PROBABILITY = 0.99

_NOTICE = re.compile(
    r"privacy|opt-?_?out|ad-?choices?|/(about|legal|terms|policy|policies|what-is|contact|careers)\b", re.I
)


class Network(NamedTuple):
    host: str
    path: str
    section: str
    """`serving`, `companies` or `keep`, as the file explains them."""

    def __str__(self) -> str:
        return self.host + self.path


@cache
def _networks() -> dict[str, list[Network]]:
    networks: dict[str, list[Network]] = {}
    section = ""
    for line in files("learner").joinpath("starter_hosts.txt").read_text().splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif not line.startswith("#"):
            for entry in line.split():
                host, slash, path = entry.partition("/")
                networks.setdefault(host, []).append(Network(host, slash + path, section))
    return networks


def networks_at(host: str) -> list[Network]:
    """The entries for this host and the domains above it, nearest first."""
    networks = _networks()
    found: list[Network] = []
    host = host.rstrip(".")
    while host:
        found += networks.get(host, ())
        host = host.partition(".")[2]
    return found


def is_notice(path: str) -> bool:
    """A privacy, opt-out or company page: where a link to an ad company leads when it is no ad."""
    return len(path) < 80 and bool(_NOTICE.search(path))


def serves_ads(address: str) -> bool:
    url = parse_url(address)
    return url is not None and any(url.pathname.startswith(each.path) for each in networks_at(url.hostname))
