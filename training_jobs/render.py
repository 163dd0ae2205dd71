"""Loading pages in a headless Chromium, to see what their scripts insert.

The browser has no network of its own: its proxy is a closed port, and the guarded fetcher answers for it.
Nothing is clicked, and nothing but GET is sent.
"""

import asyncio
import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

from heuristics.hops import Refused, Response, follow
from heuristics.page_items import INSERTED_BY, MAX_ITEMS, MAX_URL_CHARACTERS, Item, ParsedPage, parse_page
from storage.errors import UserError
from training_jobs.connections import USER_AGENT
from training_jobs.fetcher import MAX_PAGE_BYTES, Fetcher

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, CDPSession, Page, Route

RENDER_SECONDS = 30.0
"""For a page to settle. What it shows by then is read."""
READING_SECONDS = 10.0
MAX_REQUESTS_PER_PAGE = 60
MAX_CACHED_BYTES = 30_000_000
_QUIET_SECONDS = 1.0
_MOST_TRACED_ELEMENTS = 400

_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=256",
]
_TYPES = {"document": "subdocument", "xhr": "xmlhttprequest", "fetch": "xmlhttprequest"} | {
    same: same for same in ("script", "image", "stylesheet", "font", "media", "ping")
}
# Pictures and the like are only noted. Loading them would count as seeing the ads, and teach nothing more.
_LOADED = ("subdocument", "script", "xmlhttprequest")


def find_browser() -> str:
    if not find_spec("playwright"):
        raise UserError("Rendering needs Playwright. Install adprune with its `render` extra: adprune[render].")
    if not (browser := next(filter(None, map(shutil.which, _BROWSERS)), None)):
        raise UserError("Rendering needs Chromium or Chrome, and neither is on the PATH.")
    return browser


class Renderer:
    """One site's browser."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._runner = asyncio.Runner()
        self._turn = asyncio.Lock()
        self._cache: dict[str, Response] = {}
        self._closed_port = socket.socket()

    def __enter__(self) -> Self:
        from playwright.async_api import Error, async_playwright

        self._closed_port.bind(("127.0.0.1", 0))  # bound and never listening, so nobody else can take it
        self._playwright = self._runner.run(async_playwright().start())
        launch = self._playwright.chromium.launch(
            executable_path=find_browser(),
            args=_FLAGS,
            proxy={
                "server": f"http://127.0.0.1:{self._closed_port.getsockname()[1]}",
                "bypass": "<-loopback>",
            },
            chromium_sandbox=not hasattr(os, "geteuid") or os.geteuid() != 0,  # it refuses to start as root
        )
        try:
            self._browser = self._runner.run(launch)
        except Error as error:
            self.__exit__()
            raise UserError(f"Chromium did not start: {error.message.splitlines()[0]}") from error
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.run(self._playwright.stop())  # which ends its browser too
        self._runner.close()
        self._closed_port.close()

    def render(self, response: Response) -> ParsedPage:
        """A page that hangs or crashes the browser is read as it was served."""
        return self._runner.run(self._render(response))

    async def _render(self, response: Response) -> ParsedPage:
        from playwright.async_api import Error

        context = await self._browser.new_context(
            user_agent=USER_AGENT,
            service_workers="block",
            accept_downloads=False,
            viewport={"width": 1366, "height": 4000},  # tall, for the ads that wait until they are in view
        )
        visit = _Visit(response, self)
        try:
            await visit.settle(context)
            parsed = await asyncio.wait_for(visit.read(), READING_SECONDS)
        except (Error, TimeoutError):
            parsed = parse_page(response)
        finally:
            visit.is_over = True
            await context.close()
            async with self._turn:  # the fetcher is free again
                pass
        shown = {item.url for page in (parsed, *parsed.frames.values()) for item in page.items}
        parsed.items += (Item(url, type) for url, type in visit.requested.items() if url not in shown)
        return parsed

    async def load(self, url: str, visit: "_Visit") -> Response | None:
        async with self._turn:
            if url in self._cache or visit.is_over:
                return self._cache.get(url)
            try:
                response, leaves_to = await asyncio.to_thread(follow, url, self._fetcher.get, in_page=False)
            except Refused:
                return None
            if leaves_to or not response.complete:
                return None
            if sum(len(kept.body) for kept in self._cache.values()) < MAX_CACHED_BYTES:
                self._cache[url] = response
            return response


class _Visit:
    """One page in the browser."""

    def __init__(self, response: Response, renderer: Renderer) -> None:
        self._response = response
        self._renderer = renderer
        self._served = False
        self._loads = 0
        self._pending = 0
        self._opened: set[object] = set()
        self.requested: dict[str, str] = {}
        self.is_over = False

    async def settle(self, context: "BrowserContext") -> None:
        await context.route("**/*", self._answer)
        self._page: Page = await context.new_page()
        self._devtools: CDPSession = await context.new_cdp_session(self._page)
        await self._devtools.send("DOM.enable")
        await self._devtools.send("DOM.setNodeStackTracesEnabled", {"enable": True})
        with suppress(TimeoutError):
            async with asyncio.timeout(RENDER_SECONDS):
                await self._page.goto(self._response.url, wait_until="commit", timeout=0)
                loads = -1
                while self._pending or loads != self._loads:
                    loads = self._loads
                    await asyncio.sleep(_QUIET_SECONDS)

    async def _answer(self, route: "Route") -> None:
        from playwright.async_api import Error

        self._pending += 1
        try:
            with suppress(Error):  # the page may be gone by now
                if response := await self._response_for(route):
                    kept = ("content-type", "access-control-allow-origin")
                    headers = {name: response.headers[name] for name in kept if name in response.headers}
                    return await route.fulfill(body=response.body, headers=headers)
            with suppress(Error):
                await route.abort("aborted")  # which leaves a page that tried to navigate where it is
        finally:
            self._pending -= 1

    async def _response_for(self, route: "Route") -> Response | None:
        request = route.request
        url, type = request.url, _TYPES.get(request.resource_type, "other")
        if request.is_navigation_request():
            if request.frame.parent_frame is None:
                is_first, self._served = not self._served, True
                return self._response if is_first else None
            if request.frame in self._opened:  # a frame that moves on by itself is following a link
                return None
            self._opened.add(request.frame)
        if len(self.requested) < MAX_ITEMS and len(url) <= MAX_URL_CHARACTERS and url.startswith("http"):
            self.requested.setdefault(url, type)
        if request.method != "GET" or type not in _LOADED or self._loads >= MAX_REQUESTS_PER_PAGE:
            return None
        self._loads += 1
        return await self._renderer.load(url, self)

    async def read(self) -> ParsedPage:
        await self._mark_insertions()
        parsed = _parse(self._response.url, await self._page.content())
        for frame in self._page.frames[1:MAX_REQUESTS_PER_PAGE]:
            if frame.url.startswith("http"):
                parsed.frames[frame.url.partition("#")[0]] = _parse(frame.url, await frame.content())
            elif frame.url.startswith("about:"):  # written by a script, with no address of its own
                parsed.items += _parse(parsed.url, await frame.content()).items
        return parsed

    async def _mark_insertions(self) -> None:
        send = self._devtools.send
        root = (await send("DOM.getDocument"))["root"]["nodeId"]
        found = await send("DOM.querySelectorAll", {"nodeId": root, "selector": "a[href], iframe[src]"})
        nodes = found["nodeIds"][:_MOST_TRACED_ELEMENTS]
        traces = await asyncio.gather(*(send("DOM.getNodeStackTraces", {"nodeId": node}) for node in nodes))
        for node, trace in zip(nodes, traces, strict=True):
            # The outermost caller chose to insert it. The inner ones are libraries that were told to.
            if script := next(_callers(trace), None):
                await send("DOM.setAttributeValue", {"nodeId": node, "name": INSERTED_BY, "value": script})


def _callers(trace: dict[str, Any]) -> Iterator[str]:
    calls = trace.get("creation", {}).get("callFrames", [])
    return (call["url"] for call in reversed(calls) if call["url"].startswith("http"))


def _parse(url: str, html: str) -> ParsedPage:
    body = html[:MAX_PAGE_BYTES].encode(errors="replace")
    return parse_page(Response(url, 200, {"content-type": "text/html; charset=utf-8"}, body))
