"""A model's bytes: one `name<tab>JSON` line for each section, so that loading it decodes none of them."""

import json
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from learner.nodes import Forest, Node

MAX_DECODED_DOMAINS = 1024


def _packed(node: Node) -> list[Any]:
    return [*node[:-1], [_packed(child) for child in node.children.values()]]


def _unpacked(packed: list[list[Any]]) -> Forest:
    return {
        name: Node(name, posterior, ad, ok, flags, route, _unpacked(children))
        for name, posterior, ad, ok, flags, route, children in packed
    }


def encode_forest(forest: Forest) -> bytes:
    return json.dumps([_packed(node) for node in forest.values()], separators=(",", ":")).encode()


def decode_forest(section: bytes | None) -> Forest:
    return _unpacked(json.loads(section)) if section else {}


def join_sections(sections: Mapping[str, bytes]) -> bytes:
    return b"\n".join(b"%b\t%b" % (name.encode(), section) for name, section in sorted(sections.items()))


class Sections:
    """Each is decoded when it is first needed."""

    def __init__(self, data: bytes | None) -> None:
        lines = (line.partition(b"\t") for line in data.split(b"\n")) if data else ()
        self.raw = raw = {name.decode(): section for name, _, section in lines}
        self.shared_tree = lru_cache(MAX_DECODED_DOMAINS)(
            lambda domain: decode_forest(raw.get(f"shared {domain}")).get(domain)
        )
        self.shape = cache(lambda kind: json.loads(raw.get(f"shape {kind}", b"null")))

    def forest(self, site: str) -> Forest:
        return decode_forest(self.raw.get(f"site {site}"))
