"""The labellers' fetch function, answered from a table. Nothing is ever requested."""

import re

from heuristics.filter_lists import FilterLists
from heuristics.hops import Refused, Response
from heuristics.labelling import label_site
from heuristics.page_items import parse_page
from heuristics.probes import Answers, Prober

SITE = "https://news.example"
HTML = {"content-type": "text/html; charset=utf-8"}


def page(html, url=f"{SITE}/"):
    return parse_page(Response(url, 200, HTML, html.encode()))


class FakeWeb:
    """Routes map a pattern to a Location (with `\\1` for its groups), a status, or a reason to refuse."""

    def __init__(self, routes=(), status=302):
        self.routes = dict(routes)
        self.status = status
        self.requested = []
        self.answers = Answers()

    def _route(self, url):
        for pattern, reply in self.routes.items():
            if found := re.fullmatch(pattern, url.removeprefix(SITE)):
                return found.expand(reply) if isinstance(reply, str) else reply
        return 200

    def obstacle(self, url):
        reply = self._route(url)
        return reply.reason if isinstance(reply, Refused) else None

    def fetch(self, url):
        reply = self._route(url)
        if isinstance(reply, Refused):
            raise reply
        self.requested.append(url)
        if isinstance(reply, int):
            return Response(url, reply, HTML, b"<p>A page.")
        return Response(url, self.status, {"location": reply})

    def label(self, *pages, rules=()):
        """Each URL's label, with the site's origin left off."""
        pages = [page(one) if isinstance(one, str) else one for one in pages]
        self.labels = label_site(pages, Prober(self.fetch, self.answers), self.obstacle, FilterLists([list(rules)]))
        return {label.url.removeprefix(SITE): label.label for label in self.labels}
