"""The built-in, model-labelled evidence about well-known ad networks."""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

PROBABILITY = 0.99

_NOTICE = re.compile(
    r"privacy|opt-?_?out|ad-?choices?|/(about|legal|terms|policy|policies|what-is|contact|careers)\b", re.I
)


class Network(NamedTuple):
    host: str
    path: str
    covers_links: bool

    def __str__(self) -> str:
        return self.host + self.path


@cache
def _networks() -> dict[str, list[Network]]:
    networks: dict[str, list[Network]] = {}
    section = ""
    for line in files("learner").joinpath("starter_hosts.txt").read_text().splitlines():
        if line.startswith("["):
            section = line
        elif not line.startswith("#"):
            for entry in line.split():
                host, slash, path = entry.partition("/")
                networks.setdefault(host, []).append(Network(host, slash + path, section == "[serving]"))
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


def is_company_page(is_main_host: bool, path: str, query: str) -> bool:
    """A home, privacy or opt-out page: what a link to an ad company leads to when it is no ad."""
    return (is_main_host and path == "/" and not query) or (len(path) < 80 and bool(_NOTICE.search(path)))
