"""Small made-up sites for the assistant's tests."""

import time

from storage.pages import Link, Page
from webwatcher.graph import page_at, reading
from webwatcher.history import Visit, record_visits

SUBJECTS = {
    "birds": "feathers nest wings migration beak eggs song flight",
    "engines": "piston fuel torque cylinder exhaust turbine valve diesel",
    "baking": "flour yeast dough oven crust butter knead loaf",
}
MENU = [Link(f"https://wiki.example/{name}", name.title()) for name in ("about", "contact", "help")]


def article(subject, number):
    return f"https://wiki.example/{subject}/{number}"


def wiki(text=True, menu=MENU):
    """Twelve pages on each subject, which link to the next four of their own subject and to the menu."""
    pages = []
    for subject, vocabulary in SUBJECTS.items():
        words = vocabulary.split() * 3
        for number in range(12):
            links = [Link(article(subject, (number + step) % 12)) for step in range(1, 5)]
            body = " ".join(words[number : number + 5]) if text else ""
            pages.append(Page(article(subject, number), "", "", body, [*menu, *links]))
    return pages


def as_record(page):
    return page._asdict() | {"links": [{"url": link.url, "text": link.text} for link in page.links]}


def visit(home, page, referrer="", days_ago=0):
    page = Page(page) if isinstance(page, str) else page
    record_visits(home, [Visit(page, referrer, time.time() - days_ago * 86400)])


def stored(home, url):
    with reading(home) as db:
        return page_at(db, url)


def files_holding(home, word):
    spellings = [word.encode(), word.encode("utf-32-le")]
    files = [path for path in home.data.rglob("*") if path.is_file()]
    return [path.name for path in files if any(spelling in path.read_bytes() for spelling in spellings)]
