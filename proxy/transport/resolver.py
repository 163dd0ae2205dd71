"""An event loop that remembers name lookups, so that a connection goes to the addresses that were checked."""

import asyncio
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from proxy.recent import remember

FRESH_SECONDS = 60
MAX_NAMES = 4096
LOOKUP_THREADS = 16

type Lookup = Callable[[str], list[str]]


def system_lookup(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=socket.AI_ADDRCONFIG)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class ResolvingLoop(asyncio.SelectorEventLoop):
    def __init__(self, lookup: Lookup = system_lookup) -> None:
        super().__init__()
        self._lookup = lookup
        self._answers: dict[str, tuple[float, list[str]]] = {}
        self._lookups = ThreadPoolExecutor(LOOKUP_THREADS, "lookup")

    def known(self, host: str) -> list[str] | None:
        expiry, addresses = self._answers.get(host, (0, None))
        return addresses if expiry > time.monotonic() else None

    def pinned(self, host: str) -> list[str]:
        """Where a connection would go now. Even a stale answer stands, since it is what the guard last saw."""
        return self._answers.get(host, (0, []))[1]

    async def resolve(self, host: str) -> list[str]:
        addresses = await self.run_in_executor(self._lookups, self._lookup, host)
        # Of two lookups at once the first stands, since a request may have been admitted on it.
        if earlier := self.known(host):
            return earlier
        remember(self._answers, host, (time.monotonic() + FRESH_SECONDS, addresses), MAX_NAMES)
        return addresses

    async def getaddrinfo(self, host: Any, port: Any, **_: Any) -> list[Any]:
        addresses = self.pinned(host) or await self.resolve(host)
        return [
            (
                socket.AF_INET6 if ":" in address else socket.AF_INET,
                socket.SOCK_STREAM,
                6,
                "",
                (address, port),
            )
            for address in addresses
        ]

    async def create_connection(self, *arguments: Any, **options: Any) -> Any:
        # As browsers do, so that a broken IPv6 route costs a moment and not a time-out.
        if len(self.pinned(arguments[1])) > 1:
            options.setdefault("happy_eyeballs_delay", 0.25)
        return await super().create_connection(*arguments, **options)
