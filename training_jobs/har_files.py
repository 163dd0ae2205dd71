"""A browser's HAR file, labelled by the filter lists. Only each request's URL, page and type are kept."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from heuristics.filter_lists import FilterLists
from learner.acting_links import acts
from learner.urls import parse_url
from storage.errors import UserError
from storage.home import Home
from storage.labels import MAX_CRAWLED_URL_CHARACTERS, Label
from storage.settings import Settings

MAX_HAR_CHARACTERS = 500_000_000

# Chromium's `_resourceType`, then `Sec-Fetch-Dest`, then words of the media type.
_TYPES = {
    **{name: name for name in ("document", "script", "image", "stylesheet", "font", "media", "ping")},
    **dict.fromkeys(("xhr", "fetch", "empty", "json"), "xmlhttprequest"),
    **dict.fromkeys(("iframe", "frame"), "subdocument"),
    **dict.fromkeys(("video", "audio"), "media"),
    **dict.fromkeys(("style", "css"), "stylesheet"),
    **dict.fromkeys(("javascript", "x-javascript"), "script"),
    "html": "document",
}


def label_har(file: TextIO, path: Path, home: Home, settings: Settings) -> Iterator[Label]:
    lists = FilterLists.load(home, settings)
    if not lists.rule_count:
        raise UserError(
            "A HAR file is labelled by the filter lists, and there are none yet. "
            "Set `lists` in config.toml, and download them with `adprune lists update`."
        )
    text = file.read(MAX_HAR_CHARACTERS + 1)
    if len(text) > MAX_HAR_CHARACTERS:
        raise UserError(f"{path} is too long for a HAR file (over {MAX_HAR_CHARACTERS:,} characters).")
    try:
        requests = list(_requests(json.loads(text)["log"]))
    except json.JSONDecodeError as error:
        raise UserError(f"{path}, line {error.lineno}: not a whole HAR file ({error.msg}).") from error
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(f"{path} is not a HAR file: log.entries must list requests, each with a url.") from error
    for url, page, type in requests:
        if (match := lists.match(url, page, type)) and match.blocks:
            yield Label(url, page, type, "ad", "import", f"filter list rule: {match.rule}")
        elif not acts(url):
            # The query of an innocent request teaches little, and is where sessions and searches are.
            yield Label(url.partition("?")[0], page, type, "ok", "import", "no filter list blocks it")


def _requests(log: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    pages: dict[str, str] = {}
    for entry in log["entries"]:
        if not (url := parse_url(entry["request"]["url"])):
            continue
        response, reference = entry.get("response") or {}, entry.get("pageref", "")
        headers = {each["name"].lower(): each["value"] for each in entry["request"].get("headers", ())}
        destination = headers.get("sec-fetch-dest", "")
        media_type = ((response.get("content") or {}).get("mimeType") or "").partition(";")[0]
        names = (entry.get("_resourceType", ""), destination, *media_type.split("/"))
        type = next((_TYPES[name] for name in names if name in _TYPES), "other")
        is_page = type == "document" and destination in ("", "document")
        if is_page and (destination or reference not in pages):
            if response.get("status") not in (301, 302, 303, 307, 308):
                pages[reference] = f"{url.origin}/"
            continue
        referrer = parse_url(headers.get("referer", ""))
        page = pages.get(reference) or (f"{referrer.origin}/" if referrer else "")
        address = (url.origin + url.pathname + url.search)[:MAX_CRAWLED_URL_CHARACTERS]
        yield address, page, "subdocument" if type == "document" else type
