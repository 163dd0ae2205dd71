"""Two nights of adprune on the mock sites, in a home folder of its own, and pages that compare before and after."""

import time
from collections.abc import Callable
from html import escape, unescape
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

import requests
import tomlkit

from learner.urls import INTERNAL_HOST
from storage.home import Home
from storage.pages import Page
from storage.reports import Report
from storage.rules import Rule, add_rule
from storage.settings import Settings, load_settings
from training_jobs.jobs import Progress
from training_jobs.mock_sites import MockSite, MockSites
from training_jobs.mock_web import MockWeb, Reply, Request
from training_jobs.nightly import nightly
from webwatcher.addresses import IsAd
from webwatcher.history import Visit, record_visits
from webwatcher.watches import add_watch

GUIDE = "https://demo.example/"
GOAL = "night ferry"
_MIRROR = "unfiltered-"
_FAVOURITE_SECTION = "Culture"

_FRAME = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>{title}</title>
<style>:root{{color-scheme:light dark}}body{{font:17px/1.5 system-ui,sans-serif;margin:0}}
main{{max-width:44em;margin:3em auto;padding:0 1em}}td{{padding:.3em 1.2em .3em 0;vertical-align:top}}
li{{margin:.4em 0}}.pair{{display:grid;grid-template:auto 1fr/1fr 1fr;gap:0 12px;height:100vh;padding:0 12px}}
.pair p{{margin:.5em 0}}.pair div{{overflow:hidden}}
iframe{{width:166%;height:166%;scale:.6;transform-origin:0 0;border:1px solid #888;background:#fff}}</style>
<body>{body}"""


class Comparison(NamedTuple):
    site: str
    ads_before: int
    ads_after: int


class Demo:
    def __init__(self, home: Home, web: MockWeb, port: int) -> None:
        self._home = home
        self._web = web
        self._world = MockSites()
        self._unseen: dict[str, str] = {}
        web.hosts |= self._world.hosts | {"demo.example": self._guide}
        # The same pages under another name, on which filtering is off.
        for site in self._world.sites:
            web.hosts[_MIRROR + site.host] = site.respond
            add_rule(home, Rule(_MIRROR + site.host, "site", "allow"))
        settings = {
            "port": port,
            "upstream_proxy": web.url,
            "upstream_ca": str(web.ca_file),
            "lists": [],
            "starter": False,
            "sites": [site.url for site in self._world.sites],
            "crawl": {"delay": 0},
        }
        home.config.write_text(tomlkit.dumps(settings), encoding="utf-8")
        self.settings: Settings = load_settings(home)

    def live_two_nights(self, load_verdicts: Callable[[], IsAd], progress: Progress) -> Report:
        """Between them a pretend reader reads one section, and a watched page changes. Returns the first's report."""
        paper = self._world.sites[0]
        add_watch(self._home, f"{paper.url}notices")
        report, _ = nightly(self._home, self.settings, load_verdicts, progress)
        visits = [Visit(Page(paper.url, paper.name), "", time.time())]
        for story, url in zip(paper.stories, paper.pages[1:], strict=True):
            if story.section == _FAVOURITE_SECTION:
                visits.append(Visit(Page(url, story.title), paper.url, time.time()))
        record_visits(self._home, visits)
        self._world.next_day()
        nightly(self._home, self.settings, load_verdicts, progress)
        crawled = {request.url for request in self._web.requests}
        self._unseen = {site.host: next(url for url in site.pages if url not in crawled) for site in self._world.sites}
        self._web.record = False
        return report

    def compare(self, proxy_port: int, ca_file: str) -> list[Comparison]:
        """Fetch a page of each site that was never crawled, through the running proxy, with filtering off and on."""

        def ads_in(url: str, planted_on: str) -> int:
            page = unescape(session.get(url, headers={"Accept": "text/html"}, timeout=30).text)
            return sum(ad.url.split("/", 3)[3] in page for ad in self._world.ads_on(planted_on) if not ad.scripted)

        with requests.Session() as session:
            session.trust_env, session.verify = False, ca_file
            session.proxies = {"https": f"http://127.0.0.1:{proxy_port}"}
            return [
                Comparison(host, ads_in(_mirrored(url), url), ads_in(url, url)) for host, url in self._unseen.items()
            ]

    def _guide(self, request: Request) -> Reply:
        host = parse_qs(urlsplit(request.path).query).get("site", [""])[0]
        if url := self._unseen.get(host):
            body = (
                f'<div class="pair"><p><b>Before</b> · <a href="/">back to the demo</a><p><b>After</b> · '
                f'<a href="{escape(url)}">open this page</a><div><iframe title="Before" src="{escape(_mirrored(url))}">'
                f'</iframe></div><div><iframe title="After" src="{escape(url)}"></iframe></div></div>'
            )
            return Reply(_FRAME.format(title=f"{host}, before and after", body=body))
        return Reply(_FRAME.format(title="The adprune demo", body=self._contents()))

    def _contents(self) -> str:
        def row(site: MockSite) -> str:
            return f'<tr><td><a href="/?site={site.host}">{escape(site.name)}</a><td>{escape(site.serves)}'

        paper, own = self._world.sites[0], f"https://{INTERNAL_HOST}"
        tour = escape(f"{own}/tour?{urlencode({'goal': GOAL, 'page': paper.url})}")
        return f"""<main><h1>The adprune demo</h1>
<p>These sites are made up, and live on your machine. adprune crawled them with no filter list and no starter
evidence. Each link shows a page that it never saw, before and after.</p>
<table>{"".join(map(row, self._world.sites))}</table>
<h2>Then try the assistant</h2><ul>
<li><a href="{escape(self._unseen[paper.host])}">Open a story</a>. The bar has related pages and what was removed.
<li><a href="{tour}">Take a tour</a> with the goal “{GOAL}”. Follow the eyes, or choose “Search for me”.
<li><a href="{own}/daily">The Daily You</a>, for a pretend reader of the Gazette’s {_FAVOURITE_SECTION} section.
<li><a href="{own}/watches">A watched page</a> that changed overnight.
<li><a href="{own}/trees/{paper.host}">The tree that was learned</a>, in the <a href="{own}/dashboard">dashboard</a>.
</ul></main>"""


def _mirrored(url: str) -> str:
    return url.replace("://", f"://{_MIRROR}", 1)
