"""Signs that a link is paid for. They weigh a redirect, and the strongest spare it a request."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from heuristics.addresses import Address, vocabulary
from heuristics.page_items import Item

AD_WORDS = vocabulary("""
    ad ads adv advert adverts advertisement advertising adserver adserve adserv adclick adlink adtrack adview
    adnet adnetwork adframe adunit adzone adid adx sponsored sponsor aff affiliate affiliates affid
    banner banners bannerid zoneid promo promos promoted prebid
""")
COUNTER_WORDS = vocabulary("""
    click clicks clk ck clickthrough track tracker trk campaign partner partners offer offers deal deals
    recommends sponsors
""")
BANNER_SIZES = frozenset(
    {(728, 90), (970, 90), (970, 250), (468, 60), (234, 60), (320, 50), (320, 100), (300, 50)}
    | {(300, 250), (336, 280), (300, 600), (160, 600), (120, 600), (120, 240)}
)
_LARGEST_ICON = 64
_PAID_CAMPAIGN = re.compile(
    r"(^|&)(utm_medium=(cpc|cpm|ppc|display|banner|ads?\b|paid|affiliate|sponsor|native)|(gcl|dcl|msclk|aff_?)id=)",
    re.I,
)
_SALES_TALK = re.compile(
    r"\d ?% off|\b(buy|shop|order|book|try it|apply) (now|today)|^(buy|save|get|try|win|cheap|ad)\b|\bfree trial"
    r"|\b(sponsored|advertisement|discount|coupon|on sale|special offer|limited (time|offer)|best price|deals)\b"
    r"|from [$£€]\d",
    re.I,
)

# A hint is common on innocent links. A clear sign is rare on them. At `DECLARED`, the page says so itself.
HINT, CLEAR, DECLARED = 1, 2, 4


class Finding(NamedTuple):
    label: str
    source: str
    reason: str
    strength: float = 1.0


def is_paid_campaign(address: Address) -> bool:
    return bool(_PAID_CAMPAIGN.search(address.query))


@dataclass
class SiteLink:
    """One URL, with every appearance that it makes as a link on the site."""

    address: Address
    page: str
    is_first_party: bool
    appearances: list[Item] = field(default_factory=list)
    pictures: list[Item] = field(default_factory=list)

    @property
    def url(self) -> str:
        return self.address.url

    @cached_property
    def text(self) -> str:
        return next((item.text for item in (*self.appearances, *self.pictures) if item.text), "")

    @property
    def is_sponsored(self) -> bool:
        return any("sponsored" in item.rel for item in self.appearances)

    @property
    def in_running_text(self) -> bool:
        return any(item.in_running_text for item in self.appearances)

    def only_in(self, region: str) -> bool:
        return all(item.place.region == region for item in self.appearances)

    @property
    def is_only_a_picture(self) -> bool:
        return not any(item.text for item in self.appearances) and any(
            not picture.size or max(picture.size) > _LARGEST_ICON for picture in self.pictures
        )

    @cached_property
    def signs(self) -> dict[str, int]:
        address, destination = self.address, self.address.written_destination
        words = address.words if self.is_first_party else address.words | address.host_words
        slots = {item.place.slot for item in self.appearances}
        is_banner = any(picture.size in BANNER_SIZES for picture in self.pictures)
        signs = {
            "in an ad slot": DECLARED * ("ad" in slots),
            "a banner's size": CLEAR * is_banner,
            "an ad word in its address": CLEAR * bool(words & AD_WORDS),
            "a paid campaign's tags": CLEAR * any(map(is_paid_campaign, filter(None, (address, destination)))),
            "a click counter's address": HINT * bool(words & COUNTER_WORDS and not words & AD_WORDS),
            "only a picture": HINT * (self.is_only_a_picture and not is_banner),
            "in a promotion": HINT * ("promotion" in slots),
            "in the sidebar": HINT * self.only_in("aside"),
            "sales talk": HINT * bool(_SALES_TALK.search(self.text)),
        }
        return {sign: weight for sign, weight in signs.items() if weight}

    @cached_property
    def weight(self) -> int:
        return sum(self.signs.values())

    @property
    def looks_paid(self) -> bool:
        return self.weight >= CLEAR or self.is_only_a_picture or self.is_sponsored

    def with_signs(self, reason: str) -> str:
        return f"{reason} ({', '.join(self.signs)})" if self.signs else reason


def site_links(site: str, items: list[tuple[str, Item]]) -> dict[str, SiteLink]:
    """Gather (page, item) pairs by URL. What readers wrote is left out."""
    links: dict[str, SiteLink] = {}
    for page, item in items:
        if item.by_a_reader:
            continue
        if item.type == "link":
            if item.url not in links:
                address = Address(item.url)
                links[item.url] = SiteLink(address, page, address.site == site)
            links[item.url].appearances.append(item)
        elif item.link and item.link.url in links:
            links[item.link.url].pictures.append(item)
    return links
