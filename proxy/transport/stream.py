"""One request and its response, streamed at the pace of the slower side."""

import asyncio
import time
from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any

from mitmproxy import flow, http
from mitmproxy.connection import Connection, ConnectionState
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.http import HttpStream, SendHttp
from mitmproxy.proxy.layers.http._events import (
    ErrorCode,
    RequestData,
    RequestProtocolError,
    ResponseData,
    ResponseEndOfMessage,
    ResponseHeaders,
    ResponseProtocolError,
    ResponseTrailers,
)
from mitmproxy.proxy.layers.http._hooks import (
    HttpConnectedHook,
    HttpConnectHook,
    HttpRequestHeadersHook,
    HttpRequestHook,
    HttpResponseHeadersHook,
    HttpResponseHook,
)

from proxy.pages.delivery import CutShort
from proxy.transport.handler import UNREACHABLE, WaitHook

if TYPE_CHECKING:
    from proxy.transport.http_layer import Layer

BYTES_BETWEEN_CHECKS = 500_000
PAGE_BYTES_BEFORE_TURNS = 150_000
LOOP_ROUNDS_A_TURN = 3
MAX_BACKLOG_BYTES = 2_000_000
# Holding an HTTP/2 connection back stalls all of its streams, so a shared one gets more room.
MAX_SHARED_BACKLOG_BYTES = 48_000_000
MAX_QUEUED_CHUNKS = 64
STALL_SECONDS = 2
POLL_SECONDS = 0.005

_FLOW_HOOKS = {
    HttpConnectHook,
    HttpConnectedHook,
    HttpRequestHeadersHook,
    HttpRequestHook,
    HttpResponseHeadersHook,
    HttpResponseHook,
}


class Stream(HttpStream):
    """If an addon puts a `PageBody` in `flow.metadata["body"]`, the response's body goes through it."""

    def __init__(self, context: Context, stream_id: int, parent: "Layer") -> None:
        super().__init__(context, stream_id)
        self._parent = parent
        self._handler = parent.handler
        self._response_reader: asyncio.Task[Any] | None = None
        self._unpaced = 0
        self._may_retry = True

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        """Runs hooks on the spot. Pausing the stream for each one costs more than the hook."""
        steps = super()._handle_event(event)
        reply = None
        while True:
            try:
                command = steps.send(reply)
            except StopIteration:
                return
            reply = None
            if isinstance(command, commands.StartHook) and type(command) in _FLOW_HOOKS:
                if pending := self._handler.hooks.call(command.name, self.flow):
                    yield from self._wait(pending, None)
            elif not isinstance(command, commands.Log):
                reply = yield command

    def handle_event(self, event: events.Event) -> CommandGenerator[None]:
        # An upload keeps arriving while its stream waits for a name or a connection.
        if self._paused and len(self._paused_event_queue) > MAX_QUEUED_CHUNKS and isinstance(event, RequestData):
            self._handler.hold(self, asyncio.current_task())
        return super().handle_event(event)

    def _wait(self, pending: Awaitable[None], reader: "asyncio.Task[Any] | None") -> CommandGenerator[None]:
        if reader:
            self._handler.hold(self, reader)
        yield WaitHook(pending)
        self._handler.release(self)

    def make_server_connection(self) -> CommandGenerator[bool]:
        is_connected = yield from super().make_server_connection()
        self._handler.release(self)
        self._may_retry &= is_connected and self._parent.was_used_before(self.flow.server_conn)
        return is_connected

    def state_stream_request_body(self, event: Any) -> CommandGenerator[None]:
        self._may_retry = False
        yield from super().state_stream_request_body(event)
        if isinstance(event, RequestData):
            client = self._handler.transports.get(self.context.client)
            yield from self._pace(len(event.data), self.flow.server_conn, client.handler if client else None)

    def state_wait_for_response_headers(self, event: ResponseHeaders) -> CommandGenerator[None]:
        self._may_retry = False
        self._response_reader = asyncio.current_task()
        yield from super().state_wait_for_response_headers(event)

    def state_stream_response_body(self, event: events.Event) -> CommandGenerator[None]:
        client = self.context.client
        body = self.flow.metadata.get("body")
        try:
            if isinstance(event, ResponseData):
                for piece in body.feed(event.data) if body else (event.data,):
                    if piece:
                        yield SendHttp(ResponseData(self.stream_id, piece), client)
                    yield from self._pace(len(piece), client, self._response_reader, takes_turns=bool(body))
                return
            if body and isinstance(event, ResponseEndOfMessage) and (last := body.close()):
                yield SendHttp(ResponseData(self.stream_id, last), client)
        except CutShort:
            yield from self._abort()
            return
        if client.alpn == b"h2" or not isinstance(event, ResponseTrailers):
            yield from super().state_stream_response_body(event)

    def handle_protocol_error(self, event: RequestProtocolError | ResponseProtocolError) -> CommandGenerator[None]:
        request: http.Request = self.flow.request
        was_sent_whole = self.client_state == self.state_done and isinstance(event, ResponseProtocolError)
        if was_sent_whole and event.code is ErrorCode.CONNECT_FAILED:
            self.flow.error = flow.Error(event.message)
            self._handler.hooks.call(UNREACHABLE, self.flow)
            if not (yield from self.check_killed(False)):
                yield from self.send_response()
        elif was_sent_whole and self._may_retry and request.method in ("GET", "HEAD") and not request.raw_content:
            # A server may close a kept connection just as we use it again. A browser would try once more.
            self._may_retry = False
            if (yield from self.make_server_connection()):
                yield from self._parent.send_bodiless(self)
        else:
            yield from super().handle_protocol_error(event)

    def _pace(
        self, size: int, sink: Connection, reader: "asyncio.Task[Any] | None", takes_turns: bool = False
    ) -> CommandGenerator[None]:
        self._unpaced += size
        if self._unpaced < (PAGE_BYTES_BEFORE_TURNS if takes_turns else BYTES_BETWEEN_CHECKS):
            return
        if not takes_turns:  # a page that has grown this long lets others in after every slice
            self._unpaced = 0
        if takes_turns or self._is_ahead_of(sink):
            yield from self._wait(self._catch_up(sink), reader)
            if sink is self.context.client and (self._is_abandoned() or self._is_ahead_of(sink)):
                raise CutShort

    def _is_ahead_of(self, sink: Connection) -> bool:
        backlog = self._parent.backlog(sink, self.stream_id)
        return backlog > MAX_BACKLOG_BYTES and (backlog > MAX_SHARED_BACKLOG_BYTES or not self._parent.is_shared(self))

    def _is_abandoned(self) -> bool:
        return not self.context.client.state & ConnectionState.CAN_WRITE or any(
            isinstance(event, RequestProtocolError) for event in self._paused_event_queue
        )

    async def _catch_up(self, sink: Connection) -> None:
        """Lets other connections have a turn, and waits for the sink. Gives up on a stall that blocks others."""
        for _ in range(LOOP_ROUNDS_A_TURN):
            await asyncio.sleep(0)
        least, moved_at = float("inf"), time.monotonic()
        while self._is_ahead_of(sink) and sink.state & ConnectionState.CAN_WRITE and not self._is_abandoned():
            now = time.monotonic()
            if (backlog := self._parent.backlog(sink, self.stream_id)) < least:
                least, moved_at = backlog, now
            elif now - moved_at > STALL_SECONDS and sink is self.context.client and self._parent.is_shared(self):
                return
            await asyncio.sleep(min(0.25, POLL_SECONDS + (now - moved_at) / 4))

    def _abort(self) -> CommandGenerator[None]:
        code = ErrorCode.GENERIC_SERVER_ERROR
        if self._parent.is_answering(self):
            yield SendHttp(RequestProtocolError(self.stream_id, "cut short", ErrorCode.CANCEL), self.flow.server_conn)
        yield from self.handle_protocol_error(ResponseProtocolError(self.stream_id, "cut short", code))
