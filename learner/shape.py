"""The shape of an address: how likely a step that no tree has seen is to lead to an ad.

It is a weight for each word of the host, path and query. The weights are learned, in `shape_fitting`.
"""

import re
from collections.abc import Mapping

_READ_OF_PATH = 200
_READ_OF_QUERY = 300

_WORD = re.compile(r"[a-z]{2,}")
_BANNER_SIZE = re.compile(r"x(?:(?<=300x)(?:250|600)|(?<=728x)90|(?<=1[26]0x)600|(?<=320x)50|(?<=970x)(?:250|90))")
_AD_NAME = re.compile(r"(?:^|[.-])ad(?![dmo])|ads?[.-]|bid|rtb|ssp|dsp|banner|yield|serv(?:e|ing)[.-]")

# Each of these words is too rare to learn about alone, so a family shares one weight.
_FAMILIES = {
    "advertising words": """
        ad ads adv advert adverts advertisement advertising advertiser adserver adserve adserv adserving adclick
        adview adnet adframe adunit adunits adzone adslot adid adx adtech adtag adreq adrequest adcall adsystem
        pagead banner banners bannerid zoneid creative creatives creativeid sponsored popunder vast vpaid dfp gpt""",
    "bidding words": """
        prebid prebidjs pbjs pbs hb rtb openrtb ortb bid bids bidder bidders bidding bidrequest auction ssp dsp
        exchange cpm imp impression placement publisher pubid pub schain""",
    "cookie-matching words": "sync usersync cookiesync csync setuid getuid usermatch match cm gdpr gpp usp ccpa",
}
_FAMILY_OF = {word: family for family, words in _FAMILIES.items() for word in words.split()}
_FAMILY_WORDS = frozenset(_FAMILY_OF)
_AD_WORDS = frozenset(_FAMILIES["advertising words"].split())

PARTS = ("host", "path", "query")
BIAS = "bias"

type Weights = Mapping[str, Mapping[str, float]]
"""For each of `PARTS`, and for `BIAS`, the weight of each word."""


def _words(text: str) -> set[str]:
    words = set(_WORD.findall(text))
    for word in words & _FAMILY_WORDS:
        family = _FAMILY_OF[word]
        words.add(f"several {family}" if family in words else family)
    if _BANNER_SIZE.search(text):
        words.add("a banner size")
    return words


def names_ads(step: str) -> bool:
    return not _AD_WORDS.isdisjoint(_WORD.findall(step.lower()))


def host_words(host: str) -> set[str]:
    words = _words(host)
    if _AD_NAME.search(host):
        words.add("an ad-like name")
    return words


def path_words(path: str) -> set[str]:
    return _words(path[:_READ_OF_PATH].lower())


def query_words(query: str) -> set[str]:
    return _words(query[:_READ_OF_QUERY].lower()) if query else set()


def bias_words(type: str, is_own: bool) -> set[str]:
    return {"any", f"own {type}" if is_own else type}


def score(weights: Mapping[str, float], words: set[str]) -> float:
    return sum([weights[word] for word in words if word in weights])


def telling_words(weights: Weights, host: str, path: str, query: str) -> str:
    """The words that speak most for an ad, for a verdict's reason."""
    found = [
        (weight, f"{word if ' ' in word else repr(word)} in the {part}")
        for part, words in zip(PARTS, (host_words(host), path_words(path), query_words(query)), strict=True)
        for word in words
        if (weight := weights[part].get(word, 0.0)) > 0
    ]
    return ", ".join(text for _, text in sorted(found, reverse=True)[:3])
