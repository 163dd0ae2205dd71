"""What an element's surroundings say: navigation, sidebar, comments, running text or an ad slot."""

import re
from itertools import islice
from typing import NamedTuple

from bs4.element import NavigableString, PageElement, Tag

from heuristics.addresses import vocabulary

MAX_PLACE_DEPTH = 24
# Wrappers of whole pages carry names like `ad-layout` too. A slot is small.
_MOST_SLOT_NODES = 60
_MOST_SLOT_CHARACTERS = 400
_MOST_SLOT_LINKS = 6

_NAME_PARTS = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+")
_AD_NAMES = vocabulary("""
    ad ads advert adverts advertisement advertisements advertising adslot adunit adbox adspace adzone adwrap
    adcontainer adsense adsbygoogle dfp sponsored werbung anzeige publicite publicidad reklama
""")
_PROMOTION_NAMES = vocabulary(
    "sponsor sponsors promo promoted promotion banner leaderboard partner partners affiliate offer offers"
)
_DENIALS = vocabulary("no non not has with without free hide after before")
_AD_CAPTION = re.compile(
    r"\W*(ads?|advert(isement)?s?|sponsored( (links?|content|by.{0,40}))?|paid (links?|content|partner.{0,30})"
    r"|ads by.{0,30}|anzeige|werbung|publicité|publicidad|pubblicità|реклама|広告|广告)\W*",
    re.I,
)
_REGIONS = {
    **dict.fromkeys(("nav", "navigation", "navbar", "menu", "footer", "contentinfo"), "nav"),
    **dict.fromkeys(("aside", "complementary", "sidebar", "side", "rail", "widget-area"), "aside"),
    **dict.fromkeys(
        vocabulary("comments comment commentlist comment-list comments-area comment-body disqus_thread"),
        "comments",
    ),
    "main": "",
}
_INLINE = vocabulary("span em strong b i u sup sub small cite mark q font")
_TEXT_BLOCKS = vocabulary("p li blockquote dd figcaption td")
_BOXES = vocabulary("div section td aside ul ol table")


class Place(NamedTuple):
    path: tuple[str, ...] = ()
    region: str = ""
    """`nav`, `aside`, `comments`, or empty in the content."""
    slot: str = ""
    """`ad` where the page itself says so, `promotion` where it only hints."""

    def inside(self, tag: Tag, position: int) -> "Place":
        """The place within `tag`, which is number `position` among its siblings of that kind."""
        if tag.name in ("html", "head", "body"):
            return self
        names = f"{attribute(tag, 'class')} {attribute(tag, 'id')}".split()
        role = attribute(tag, "role")
        region = self.region
        if region != "comments":
            named = next((_REGIONS[name] for name in (tag.name, role, *names) if name in _REGIONS), None)
            if named is not None and not (named == "comments" and _opens_with_headline(tag)):
                region = named
        path = self.path
        if tag.name != "a" and len(path) < MAX_PLACE_DEPTH:
            path = (*path, "nav" if role == "navigation" else _step(tag, names, position))
        return Place(path, region, "ad" if self.slot == "ad" else _slot(tag, names) or self.slot)


def attribute(tag: Tag, name: str) -> str:
    return str(tag.attrs.get(name, ""))


def _opens_with_headline(tag: Tag) -> bool:
    """An opinion piece may be classed as a "comment" too."""
    return any(isinstance(node, Tag) and node.name == "h1" for node in islice(tag.descendants, 300))


def _step(tag: Tag, names: list[str], position: int) -> str:
    # A name with a number in it belongs to one story, not to the layout.
    name = next((name for name in names if not re.search(r"\d\d", name)), None)
    if name:
        return f"{tag.name}.{name[:40]}"
    return f"{tag.name}:{position}" if tag.name in _BOXES else tag.name


def _slot(tag: Tag, names: list[str]) -> str:
    words: set[str] = set()
    for name in (
        *names,
        attribute(tag, "aria-label"),
        *(key for key in tag.attrs if key.startswith("data-ad")),
    ):
        parts = {part.lower() for part in _NAME_PARTS.findall(name)}
        if parts.isdisjoint(_DENIALS) and " " not in name:
            words |= parts
    if words & _AD_NAMES or _has_ad_caption(tag):
        return "ad" if _is_small(tag) else ""
    return "promotion" if words & _PROMOTION_NAMES and _is_small(tag) else ""


def _has_ad_caption(tag: Tag) -> bool:
    """Whether it opens with a line such as "Advertisement", and no second heading ends what that covers."""
    parts = [child for child in tag.contents[:4] if isinstance(child, Tag) or str(child).strip()]
    if len(parts) < 2:
        return False
    first = parts[0]
    if isinstance(first, Tag):
        if len(first.contents) != 1 or first.name == "a" or not isinstance(first.contents[0], NavigableString):
            return False
        first = first.contents[0]
    return bool(_AD_CAPTION.fullmatch(str(first)[:80].strip())) and not any(
        isinstance(other, Tag) and re.fullmatch(r"h\d", other.name)
        for other in islice(parts[0].next_siblings, _MOST_SLOT_NODES)
    )


def _is_small(tag: Tag) -> bool:
    nodes = list(islice(tag.descendants, _MOST_SLOT_NODES + 1))
    names = [node.name for node in nodes if isinstance(node, Tag)]
    return (
        len(nodes) <= _MOST_SLOT_NODES
        and names.count("a") <= _MOST_SLOT_LINKS
        and not {"h1", "main"} & {tag.name, *names}
        and sum(len(node.strip()) for node in nodes if type(node) is NavigableString) <= _MOST_SLOT_CHARACTERS
    )


def in_running_text(link: Tag) -> bool:
    while link.parent:
        if any(map(_is_wording, islice(link.previous_siblings, 4))):
            return True
        if link.parent.name not in _INLINE:
            return link.parent.name in _TEXT_BLOCKS and any(map(_is_wording, islice(link.next_siblings, 4)))
        link = link.parent
    return False


def _is_wording(node: PageElement) -> bool:
    return type(node) is NavigableString and any(map(str.isalpha, node))
