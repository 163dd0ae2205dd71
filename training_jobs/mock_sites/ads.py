"""Six ways to serve ads. Each fills the places on a page and answers for its own paths."""

import re
from typing import NamedTuple

from training_jobs.mock_sites.pictures import advertiser, banner
from training_jobs.mock_web import Reply, redirect


class Ad(NamedTuple):
    url: str
    type: str
    scripted: bool = False
    """It is not in the page's own HTML: a script inserts it, or a frame holds it."""


def landing(number: int) -> str:
    return f"https://{advertiser(number).host}/welcome?c={number}"


def size(wide: bool) -> str:
    return 'width="728" height="90"' if wide else 'width="300" height="250"'


def linked_banner(link: str, picture: str, wide: bool, rel: str = "") -> str:
    rel = rel and f' rel="{rel}"'
    return f'<a href="{link.replace("&", "&amp;")}"{rel}><img src="{picture}" {size(wide)} alt=""></a>'


def is_wide(number: int) -> bool:
    """The first place on each page is the wide one."""
    return number % 10 == 0


def creative(number: int) -> Reply:
    return banner(number, is_wide(number))


class Scheme:
    """Linked banners and text ads. `{n}` stands for the ad's number."""

    serves: str
    link: str
    picture: str
    rel = ""
    robots = ""

    def banner(self, number: int) -> tuple[str, list[Ad]]:
        link, picture = self.link.format(n=number), self.picture.format(n=number)
        return linked_banner(link, picture, is_wide(number), self.rel), [
            Ad(link, "link"),
            Ad(picture, "image"),
        ]

    def text(self, number: int, words: str) -> tuple[str, list[Ad]]:
        link = self.link.format(n=number)
        rel = self.rel and f' rel="{self.rel}"'
        return f'<a href="{link.replace("&", "&amp;")}"{rel}>{words}</a>', [Ad(link, "link")]

    def click(self, number: int) -> Reply:
        return redirect(landing(number))

    def answer(self, path: str) -> Reply | None:
        for pattern, reply in ((self.link, self.click), (self.picture, creative)):
            if found := re.fullmatch(re.escape(pattern).replace(r"\{n\}", r"(\d+)"), path):
                return reply(int(found[1]))
        return None


class ByPath(Scheme):
    serves = "its own click counter, in a folder"
    link = "/adserver/click/{n}"
    picture = "/adserver/creative/{n}.svg"


class ByQuery(Scheme):
    serves = "one script for stories and ads alike, with banners among the photographs"
    link = "/index.php?do=visit&id={n}"
    picture = "/media/{n}.svg"


class ByRefresh(Scheme):
    serves = "a third party's server, through several hops and refreshes"
    link = "https://go.brightreach.example/k/{n}"
    picture = "https://img.brightreach.example/c/{n}.svg"


class Sponsored(Scheme):
    serves = "sponsored links on a path that robots.txt closes"
    link = "/recommends/{n}"
    picture = "/partner-art/{n}.svg"
    rel = "sponsored nofollow"
    robots = "Disallow: /recommends/\n"


class Framed(Scheme):
    serves = "frames from a third party, and text ads through its own counter"
    link = "/t/{n}"
    picture = "https://panels.viewgrid.example/art/{n}.svg"

    def banner(self, number: int) -> tuple[str, list[Ad]]:
        frame = f"https://panels.viewgrid.example/unit/{number}"
        return f'<iframe src="{frame}" {size(is_wide(number))} scrolling="no"></iframe>', [
            Ad(frame, "subdocument"),
            Ad(f"https://panels.viewgrid.example/hit/{number}", "link", scripted=True),
            Ad(self.picture.format(n=number), "image", scripted=True),
        ]

    def click(self, number: int) -> Reply:
        return Reply(f"<script>window.location.replace('{landing(number)}')</script>")


class Scripted(Scheme):
    serves = "banners that a third party's script inserts"
    link = "https://tag.pixelmint.example/c?i={n}"
    picture = "https://tag.pixelmint.example/m/{n}.svg"

    def banner(self, number: int) -> tuple[str, list[Ad]]:
        script = f"https://tag.pixelmint.example/show.js?i={number}"
        inserted = [ad._replace(scripted=True) for ad in super().banner(number)[1]]
        return f'<script src="{script}"></script>', [Ad(script, "script"), *inserted]
