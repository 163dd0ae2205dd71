"""One client's connection, and the addons that it calls."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

from mitmproxy import hooks, http
from mitmproxy.connection import Connection
from mitmproxy.options import Options
from mitmproxy.proxy import commands, mode_specs
from mitmproxy.proxy.layers import modes
from mitmproxy.proxy.server import LiveConnectionHandler

MAX_CONNECTIONS_TO_ONE_ADDRESS = 64
UNREACHABLE = "unreachable"
"""A hook of our own, in which an addon may still answer a request whose origin could not be reached."""

log = logging.getLogger("adprune")


@dataclass
class WaitHook(commands.StartHook):
    """Pauses one stream until something has been awaited."""

    pending: Awaitable[None]


class Hooks:
    """Calls addons directly. A hook that must wait returns an awaitable, and the later addons run after it."""

    def __init__(self, addons: Iterable[object]) -> None:
        self._methods: dict[str, list[Callable[[Any], Awaitable[None] | None]]] = {
            name: [getattr(addon, name) for addon in addons if hasattr(addon, name)]
            for name in (*hooks.all_hooks, UNREACHABLE)
        }

    def call(self, name: str, subject: Any, start: int = 0) -> Awaitable[None] | None:
        methods = self._methods[name]
        for index in range(start, len(methods)):
            try:
                if pending := methods[index](subject):
                    return self._finish(pending, name, subject, index + 1)
            except Exception:
                _fail(subject)
                break
        return None

    async def _finish(self, pending: Awaitable[None], name: str, subject: Any, start: int) -> None:
        try:
            await pending
        except Exception:
            _fail(subject)
            return
        if rest := self.call(name, subject, start):
            await rest


def _fail(subject: object) -> None:
    """A request that may have skipped a guard must not go out."""
    log.exception("A request failed inside adprune")
    if isinstance(subject, http.HTTPFlow) and subject.response is None and subject.killable:
        subject.kill()


class Handler(LiveConnectionHandler):
    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        options: Options,
        mode: mode_specs.ProxyMode,
        hooks: Hooks,
    ) -> None:
        super().__init__(reader, writer, options, mode)
        context = self.layer.context
        is_upstream = isinstance(mode, mode_specs.UpstreamMode)
        self.layer = modes.HttpUpstreamProxy(context) if is_upstream else modes.HttpProxy(context)
        self.max_conns = defaultdict(lambda: asyncio.Semaphore(MAX_CONNECTIONS_TO_ONE_ADDRESS))
        self.hooks = hooks
        self.client_writer = writer
        self._holds: dict[object, tuple[asyncio.Task[Any] | None, asyncio.Event]] = {}

    def hold(self, stream: object, reader: "asyncio.Task[Any] | None") -> None:
        """Keep the task that reads a connection from reading on, until the stream is released."""
        self._holds.setdefault(stream, (reader, asyncio.Event()))

    def release(self, stream: object) -> None:
        if hold := self._holds.pop(stream, None):
            hold[1].set()

    async def handle_hook(self, hook: commands.StartHook) -> None:
        pending = hook.pending if isinstance(hook, WaitHook) else self.hooks.call(hook.name, *hook.args())
        if pending:
            await pending

    async def handle_connection(self, connection: Connection) -> None:
        try:
            await super().handle_connection(connection)
        finally:
            # mitmproxy leaves the socket open if it is told to close while this task waits for its turn.
            if (transport := self.transports.pop(connection, None)) and transport.writer:
                transport.writer.close()

    async def drain_writers(self) -> None:
        await super().drain_writers()  # type: ignore[no-untyped-call]
        while self._holds:
            task = asyncio.current_task()
            released = next((event for reader, event in self._holds.values() if reader is task), None)
            if released is None:
                return
            await released.wait()

    def log(self, message: str, level: int = logging.INFO, exc_info: Any = None) -> None:
        # mitmproxy's routine messages name the hosts that the user visits.
        if level >= logging.ERROR:
            log.error("%s", message, exc_info=exc_info)
