"""One mock site: its stories, its pages, and the ads that it planted on each."""

import random
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from urllib.parse import parse_qs, quote, urljoin

from training_jobs.mock_sites import layout
from training_jobs.mock_sites.ads import Ad, Scheme
from training_jobs.mock_sites.pictures import advertiser, landscape
from training_jobs.mock_sites.stories import Beat
from training_jobs.mock_sites.third_parties import NOT_FOUND, source
from training_jobs.mock_web import Reply, Request, redirect

_FIRST_DAY_STORIES = 33
_FIRST_PICTURE = 500_000  # above every ad's number, for the site that keeps both in one folder
_INNOCENT_REDIRECTS = {
    "/login": "https://id.passgate.example/authorize?client_id=reader&response_type=code",
    "/subscribe": "https://checkout.tillpoint.example/session/new",
    "/jobs": "https://hiringboard.example/employers/local-press",
}


class Story(NamedTuple):
    number: int
    section: str
    subject: str
    title: str
    summary: str
    path: str
    picture: str


@dataclass
class MockSite:
    name: str
    host: str
    beat: Beat
    scheme: Scheme
    hue: int
    face: str
    story_path: str = "/{section}/{slug}"
    picture_folder: str = "/photos"
    day: int = 0

    @property
    def url(self) -> str:
        return f"https://{self.host}/"

    @property
    def serves(self) -> str:
        return self.scheme.serves

    @property
    def pages(self) -> list[str]:
        """The front page, then every story, newest first."""
        return [self.url, *(urljoin(self.url, story.path) for story in self.stories)]

    @cached_property
    def stories(self) -> list[Story]:
        sections = [(name, subjects.split(", ")) for name, subjects in self.beat.sections.items()]
        stories = []
        for number in range(_FIRST_DAY_STORIES + 2 * len(sections) * self.day):
            turn, index = divmod(number, len(sections))
            section, subjects = sections[index]
            subject = subjects[turn % len(subjects)]
            title = self.beat.headlines[number % len(self.beat.headlines)].format(subject)
            slug = re.sub(r"\W+", "-", title.lower())
            path = self.story_path.format(section=section.lower(), slug=slug, number=100 + number)
            summary = self.beat.sentences[number % 2].format(subject)
            picture = f"{self.picture_folder}/{_FIRST_PICTURE + number}.svg"
            stories.append(Story(number, section, subject, title, summary, path, picture))
        return stories[::-1]

    def next_day(self) -> None:
        self.day += 1
        self.__dict__.pop("stories", None)

    def respond(self, request: Request) -> Reply:
        path = request.path
        if path == "/robots.txt":
            return Reply(f"User-agent: *\nDisallow: /admin/\n{self.scheme.robots}", content_type="text/plain")
        if path == "/static/site.css":
            theme = f":root{{--ink:hsl({self.hue},52%,27%);--face:{self.face}}}"
            return Reply(theme + layout.STYLE, content_type="text/css")
        if path == "/static/site.js":
            return Reply("document.documentElement.dataset.ready = 'yes'", content_type="text/javascript")
        if path in _INNOCENT_REDIRECTS:
            return redirect(_INNOCENT_REDIRECTS[path])
        if path.startswith("/out?"):
            return redirect(parse_qs(path.partition("?")[2]).get("url", ["/"])[0])
        if path.startswith("/download/"):
            return redirect(f"https://files.swiftcache.example/{path.rpartition('/')[2]}.pdf")
        if any(path == story.picture for story in self.stories):
            return landscape(self.host + path, self.hue)
        if page := self.page(path):
            return Reply(page[0])
        return self.scheme.answer(path) or NOT_FOUND

    def page(self, path: str) -> tuple[str, list[Ad]] | None:
        """The HTML at a path, and the ads in it. No two pages share an ad's URL."""
        sections = {f"/{name.lower()}/": name for name in self.beat.sections}
        paths = ["/", "/about", "/notices", *sections, *(story.path for story in reversed(self.stories))]
        if path not in paths:
            return None
        first = 1000 + 10 * paths.index(path) + 10_000 * (self.day % 40)
        ads: list[Ad] = []

        def plant(made: tuple[str, list[Ad]]) -> str:
            ads.extend(ad._replace(url=urljoin(self.url, ad.url)) for ad in made[1])
            return made[0]

        def text_ad(number: int) -> str:
            return plant(self.scheme.text(number, f"{advertiser(number).name}: {advertiser(number).slogan}"))

        title, description = self.name, f"{', '.join(self.beat.sections)} and more."
        if story := next((story for story in self.stories if story.path == path), None):
            title, description = story.title, story.summary
            main = self._article(story, plant(self.scheme.text(first + 4, advertiser(first + 4).name)))
        elif path in ("/about", "/notices"):
            title = f"{path[1:].title()} | {self.name}"
            main = self._notices() if path == "/notices" else f"<h1>About</h1><p>We cover {description}</p>"
        else:
            title = f"{sections[path]} | {self.name}" if path in sections else self.name
            main = _index([story for story in self.stories if sections.get(path) in (None, story.section)])
        most_read = random.Random(f"{path}{self.day}").sample(self.stories, 4)
        html = layout.PAGE.format(
            title=title,
            description=description,
            name=self.name,
            sections="".join(f'<a href="{link}">{name}</a>' for link, name in sections.items()),
            top=plant(self.scheme.banner(first)),
            main=main,
            side=plant(self.scheme.banner(first + 1)),
            most_read=_list(most_read),
            foot=f'<div class="pick">{text_ad(first + 2)}{text_ad(first + 3)}</div>',
        )
        return html, ads

    def _article(self, story: Story, ad: str) -> str:
        said = [sentence.format(story.subject) for sentence in self.beat.sentences]
        number = story.number
        citation = (
            f"https://lnk.example/x{number + 700}",
            f"https://doi.example/10.5555/{number + 4100}",
            f"/out?url={quote(source(number), safe='')}",
            source(number),
        )[number % 4]
        neighbour = self.stories[-1 - (number + len(self.beat.sections)) % _FIRST_DAY_STORIES]
        paragraphs = (
            f'{said[0]} {said[1]} The details are in <a href="{citation}">the full report</a>.',
            f"{said[2]} {said[3]} Readers of this page may also like {ad}, which delivers nationwide.",
            f'{said[4]} {said[5]} See also <a href="{neighbour.path}">{neighbour.title}</a>, or keep '
            f'<a href="/download/{number + 100}">a copy to print</a>.',
        )
        return layout.ARTICLE.format(**story._asdict(), paragraphs="\n".join(f"<p>{text}</p>" for text in paragraphs))

    def _notices(self) -> str:
        return (
            "<article><h1>Notices</h1><p>The office is open on weekdays from nine until five.</p>"
            f"<p>There are {max(40 - 7 * self.day, 0)} places left at this year's readers' evening.</p>"
            "<p>Letters for the weekend edition must reach us by Thursday at noon.</p></article>"
        )


def _list(stories: list[Story]) -> str:
    return "".join(f'<li><a href="{story.path}">{story.title}</a></li>' for story in stories)


def _index(stories: list[Story]) -> str:
    cards = "".join(layout.CARD.format(**story._asdict()) for story in stories[:7])
    return f'<div class="cards">{cards}</div><h3>More stories</h3><ul class="more">{_list(stories[7:])}</ul>'
