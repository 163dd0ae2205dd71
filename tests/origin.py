"""A real HTTP/2, HTTP/1.1 and WebSocket origin on loopback, for a proxy with no upstream."""

import asyncio
import socket
import threading
from contextlib import contextmanager

import trustme
from hypercorn.asyncio import serve
from hypercorn.config import Config

BLOCK = bytes(range(256)) * 256


async def application(scope, receive, send):
    if scope["type"] == "websocket":
        await receive()
        await send({"type": "websocket.accept"})
        while (message := await receive())["type"] == "websocket.receive":
            await send({**message, "type": "websocket.send"})
    if scope["type"] != "http":
        return
    name, _, number = scope["path"].strip("/").partition("/")
    received, more = 0, True
    while more:
        message = await receive()
        received, more = received + len(message.get("body", b"")), message.get("more_body")
    headers = [(b"content-type", b"text/html" if name == "page" else b"application/octet-stream")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    gone = asyncio.ensure_future(receive())
    for _ in range(int(number) if name == "blocks" else 0):
        if not gone.done():
            await send({"type": "http.response.body", "body": BLOCK, "more_body": True})
            await asyncio.sleep(0)
    body = {
        "page": b"<body><p>Story</p><script src=//ads.example/a.js></script>",
        "blocks": b"",
    }.get(name, f"HTTP/{scope['http_version']} {received}".encode())
    await send({"type": "http.response.body", "body": body})
    gone.cancel()


@contextmanager
def origin(folder, names=("localhost",)):
    """Yields its HTTPS port, its HTTP port and the file of the CA that signed it."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca_file := folder / "origin-ca.pem")
    authority.issue_cert(*names).private_key_and_cert_chain_pem.write_to_path(folder / "origin.pem")
    secure, plain = (socket.create_server(("127.0.0.1", 0)) for _ in range(2))
    ports = secure.getsockname()[1], plain.getsockname()[1]
    config = Config.from_mapping(
        bind=[f"fd://{secure.detach()}"],
        insecure_bind=[f"fd://{plain.detach()}"],
        certfile=str(folder / "origin.pem"),
        keyfile=str(folder / "origin.pem"),
        loglevel="critical",
        graceful_timeout=0.1,
    )
    loop, stop = asyncio.new_event_loop(), asyncio.Event()
    serving = serve(application, config, shutdown_trigger=stop.wait)
    threading.Thread(target=loop.run_until_complete, args=(serving,), daemon=True).start()
    try:
        yield *ports, ca_file
    finally:
        loop.call_soon_threadsafe(stop.set)
