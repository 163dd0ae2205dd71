"""Embeds mitmproxy's proxy core, with adprune's addons and none of its own."""

import asyncio
import errno
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress

from mitmproxy.options import Options
from mitmproxy.proxy.mode_specs import ProxyMode

from learner.urls import parse_url
from proxy.addons.address_guard import AddressGuard
from proxy.addons.blocking import Blocking
from proxy.addons.decryption import Decryption
from proxy.addons.failures import Failures
from proxy.addons.household import Household
from proxy.addons.own_pages import OwnPages
from proxy.addons.rewriting import Rewriting
from proxy.addons.upstream_login import UpstreamLogin
from proxy.addons.verification import Verification
from proxy.memory import settle
from proxy.state import ProxyState
from proxy.transport.handler import Handler, Hooks
from proxy.transport.resolver import Lookup, ResolvingLoop, system_lookup
from storage.errors import UserError
from storage.list_files import is_remote, list_path
from storage.running import announce_running
from storage.settings import Settings

MIN_PASSWORD_CHARACTERS = 8
IDLE_SECONDS = 3600
OPEN_FILES = 8192


def serve(state: ProxyState, on_ready: Callable[[], None], lookup: Lookup = system_lookup) -> None:
    """Run the proxy until it gets SIGINT or SIGTERM."""
    _allow_many_connections()
    # The loop gives up the interpreter at each read and write, and waits this long to get it back from the bar.
    sys.setswitchinterval(0.001)
    stop = threading.Event()
    with ExitStack() as stack:
        listeners = []
        for address in _addresses(state.settings):
            listeners.append(stack.enter_context(_listen(address, state.port)))
            state.port = listeners[0].getsockname()[1]
        writer = threading.Thread(target=state.journal.write_until, args=(stop,))
        writer.start()
        threading.Thread(target=state.refresh_until, args=(stop,), daemon=True).start()
        try:
            with announce_running(state.home, state.port), suppress(KeyboardInterrupt):
                asyncio.run(_accept(state, listeners, on_ready), loop_factory=lambda: ResolvingLoop(lookup))
        finally:
            stop.set()
            state.jobs.stop_all()
            writer.join()


def _addresses(settings: Settings) -> list[str]:
    """Whatever else the proxy listens on, its owner reaches it at 127.0.0.1."""
    if settings.listen in ("127.0.0.1", "localhost"):
        return ["127.0.0.1"]
    if settings.listen != "::1" and len(settings.password or "") < MIN_PASSWORD_CHARACTERS:
        raise UserError(
            f"listen = {settings.listen!r} lets other machines in, so config.toml needs a password "
            f"of at least {MIN_PASSWORD_CHARACTERS} characters."
        )
    return {"0.0.0.0": ["0.0.0.0"], "::": ["0.0.0.0", "::"]}.get(settings.listen, ["127.0.0.1", settings.listen])


def _listen(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(
                f"Port {port} is in use. Unless adprune is running already, set `port` in config.toml."
            ) from error
        raise UserError(f"Cannot listen on {address}:{port}: {error.strerror}.") from error


def _options() -> Options:
    """mitmproxy's own addons would declare these, but importing them costs half of the start-up time."""
    options = Options(websocket=False, tcp_timeout=IDLE_SECONDS)  # a WebSocket is relayed as bytes
    for name, value in {
        "connection_strategy": "lazy",  # or a blocked host would still be dialled
        "validate_inbound_headers": True,
        "normalize_outbound_headers": True,
        "store_streamed_bodies": False,
        "stream_large_bodies": "",
        "body_size_limit": "",
    }.items():
        options.add_option(name, type(value), value, "")
    return options


def _mode(settings: Settings) -> ProxyMode:
    upstream = parse_url(settings.upstream_proxy or "")
    return ProxyMode.parse(f"upstream:{upstream.origin}" if upstream else "regular")


def _upstream_login(settings: Settings) -> list[UpstreamLogin]:
    upstream = parse_url(settings.upstream_proxy or "")
    return [UpstreamLogin(upstream.username, upstream.password)] if upstream and upstream.username else []


def _allow_many_connections() -> None:
    """macOS starts a process with room for 256, which a few busy tabs use up."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < allowed < OPEN_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(OPEN_FILES, most) if most > 0 else OPEN_FILES, most))


async def _accept(state: ProxyState, listeners: list[socket.socket], on_ready: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    loop.set_task_factory(asyncio.eager_task_factory)
    options = _options()
    handlers: dict[str, Handler] = {}
    mode = _mode(state.settings)
    hooks = Hooks(
        [
            Decryption(state, handlers),
            Verification(state.settings.upstream_ca),
            OwnPages(state),
            Household(state.settings.password),
            Blocking(state),
            AddressGuard(state),
            Rewriting(state),
            Failures(),
            *_upstream_login(state.settings),
        ]
    )

    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        handler = Handler(reader, writer, options, mode, hooks)
        handlers[handler.client.id] = handler
        try:
            with suppress(asyncio.CancelledError):
                await handler.handle_client()
        finally:
            del handlers[handler.client.id]

    stopping = asyncio.Event()
    with suppress(NotImplementedError):  # Windows has only Ctrl-C
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, stopping.set)
    servers = [await asyncio.start_server(handle, sock=listener, backlog=1024) for listener in listeners]
    settle()
    on_ready()
    if any(is_remote(source) and not list_path(state.home, source).exists() for source in state.settings.lists):
        state.jobs.start("lists", "update", "--missing")
    await stopping.wait()
    for server in servers:
        server.close()
