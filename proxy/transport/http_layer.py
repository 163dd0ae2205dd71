"""The HTTP conversation with one client, and its connections to origins."""

from collections import deque
from functools import partial

from mitmproxy.connection import Connection, ConnectionState, Server
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.http import (
    GetHttpConnection,
    GetHttpConnectionCompleted,
    HttpLayer,
    HTTPMode,
    RegisterHttpConnection,
    SendHttp,
)
from mitmproxy.proxy.layers.http._base import ReceiveHttp
from mitmproxy.proxy.layers.http._events import RequestEndOfMessage, RequestHeaders, ResponseData
from mitmproxy.proxy.layers.http._http1 import Http1Client, Http1Server
from mitmproxy.proxy.layers.http._http2 import Http2Client, Http2Server

from proxy.transport.handler import Handler
from proxy.transport.http1_origin import MAX_HEADER_BYTES, Http1Origin
from proxy.transport.stream import Stream

# One HTTP/2 connection from a browser stands for the six that it would open to an HTTP/1 origin.
MAX_HTTP1_CONNECTIONS = 8


def _with_bodies_joined(origin: Http1Origin | Http2Client, event: events.Event) -> CommandGenerator[None]:
    """One read may hold many frames or chunks of a body. Joined, they take one trip through the layers."""
    stream_id = 0
    pieces: list[bytes] = []
    for command in origin.handle_event(event):
        part = command.event if isinstance(command, ReceiveHttp) else None
        if pieces and not (isinstance(part, ResponseData) and part.stream_id == stream_id):
            yield ReceiveHttp(ResponseData(stream_id, b"".join(pieces)))
            pieces = []
        if isinstance(part, ResponseData):
            stream_id = part.stream_id
            pieces.append(part.data)
        else:
            yield command
    if pieces:
        yield ReceiveHttp(ResponseData(stream_id, b"".join(pieces)))


class Layer(HttpLayer):
    def __init__(self, context: Context, mode: HTTPMode, handler: Handler) -> None:
        super().__init__(context, mode)
        self.handler = handler
        self._origins: dict[Connection, Http1Origin | Http2Client] = {}
        self._used: set[Connection] = set()
        self._queue: deque[GetHttpConnection] = deque()

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        """Joins what one event sends to one peer. Each send passes through a dozen layers, TLS and the kernel."""
        peer: Connection | None = None
        pieces: list[bytes] = []
        for command in self._commands_for(event):
            if peer and not (isinstance(command, commands.SendData) and command.connection is peer):
                yield commands.SendData(peer, b"".join(pieces))
                peer, pieces = None, []
            if isinstance(command, commands.SendData):
                peer = command.connection
                pieces.append(command.data)
            else:
                yield command
        if peer:
            yield commands.SendData(peer, b"".join(pieces))

    def _commands_for(self, event: events.Event) -> CommandGenerator[None]:
        yield from super()._handle_event(event)
        if isinstance(side := self.connections[self.context.client], Http1Server) and len(side.buf) > MAX_HEADER_BYTES:
            yield commands.CloseConnection(self.context.client)
        for _ in range(len(self._queue)):
            yield from self.get_connection(self._queue.popleft())

    def make_stream(self, stream_id: int) -> CommandGenerator[None]:
        stream = self.streams[stream_id] = Stream(self.context.fork(), stream_id, self)
        yield from self.event_to_child(stream, events.Start())

    def register_connection(self, command: RegisterHttpConnection) -> CommandGenerator[None]:
        if not command.err:
            *_, opener, origin = self.connections[command.connection].context.layers
            if isinstance(origin, Http1Client):
                origin = Http1Origin(origin.context)
                yield from origin.handle_event(events.Start())
            assert isinstance(origin, Http1Origin | Http2Client)
            opener._handle_event = partial(_with_bodies_joined, origin)  # type: ignore[method-assign]
            self._origins[command.connection] = origin
        yield from super().register_connection(command)

    def get_connection(self, event: GetHttpConnection, *, reuse: bool = True) -> CommandGenerator[None]:
        busy = 0
        for server, origin in self._origins.items():
            if server.connected and event.connection_spec_matches(server):
                if isinstance(origin, Http2Client) or origin.stream_id is None:
                    stream = self.command_sources.pop(event)
                    yield from self.event_to_child(stream, GetHttpConnectionCompleted(event, (server, None)))
                    return
                busy += 1
        if busy and busy + len(self.waiting_for_establishment) >= MAX_HTTP1_CONNECTIONS:
            self._queue.append(event)
            return
        self._forget_closed()
        yield from super().get_connection(event, reuse=reuse and not busy)

    def _forget_closed(self) -> None:
        """mitmproxy would keep each for as long as the client stays, and fail every request after a failed one."""
        in_use = {stream.context.server for stream in self.streams.values()}
        for server in list(self.connections):
            if (
                isinstance(server, Server)
                and server.state is ConnectionState.CLOSED
                and (server.error or server not in in_use)
                and server not in self.waiting_for_establishment
                and server not in self.handler.transports
            ):
                del self.connections[server]
                self._origins.pop(server, None)
                self._used.discard(server)

    def was_used_before(self, server: Connection) -> bool:
        was_used = server in self._used
        self._used.add(server)
        return was_used

    def send_bodiless(self, stream: Stream) -> CommandGenerator[None]:
        yield SendHttp(RequestHeaders(stream.stream_id, stream.flow.request, True), stream.context.server)
        yield SendHttp(RequestEndOfMessage(stream.stream_id), stream.context.server)

    def is_answering(self, stream: Stream) -> bool:
        """Whether the origin's connection is still busy with this stream, and not yet with the next."""
        origin = self._origins.get(stream.context.server)
        return isinstance(origin, Http2Client) or (origin is not None and origin.stream_id == stream.stream_id)

    def is_shared(self, stream: Stream) -> bool:
        server = stream.context.server
        return server.alpn == b"h2" and any(
            other is not stream and other.context.server is server for other in self.streams.values()
        )

    def backlog(self, sink: Connection, stream_id: int) -> int:
        """The bytes that have been sent to `sink` and still wait in this process."""
        is_client = sink is self.context.client
        waiting = self.handler.client_writer.transport.get_write_buffer_size() if is_client else 0
        side = self.connections[sink] if is_client else self._origins.get(sink)
        if isinstance(side, Http2Client):
            stream_id = side.our_stream_id.get(stream_id, 0)
        if isinstance(side, Http2Server | Http2Client):
            waiting += sum(len(frame.data) for frame in side.h2_conn.stream_buffers.get(stream_id, ()))
        return waiting
