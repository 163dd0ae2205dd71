"""nginx with the real pages and the other files, and a relay that leads every host name to it."""

import asyncio
import gzip
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import trustme

from tests.real_pages import real_pages

DOWNLOAD_BYTES = 200_000_000
SLOW_PAGE_BYTES = 564_000
SLOW_BYTES_A_SECOND = 1_250_000

_CONFIG = """
daemon off; worker_processes 1; {user} pid nginx.pid; error_log stderr crit;
events {{ worker_connections 4096; }}
http {{
    access_log off; keepalive_timeout 300; keepalive_requests 1000000; sendfile on; root www;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    types {{ text/html html; image/png png; }} default_type application/octet-stream;
    ssl_certificate origin.pem; ssl_certificate_key origin.pem; ssl_protocols TLSv1.2 TLSv1.3;
    server {{
        listen 127.0.0.1:{plain}; listen 127.0.0.1:{secure} ssl http2;
        location ~ ^/pages/\\w+/(.*) {{ gzip_static always; alias www/pages/$1; }}
        location /slow.html {{ proxy_pass http://127.0.0.1:{slow}; proxy_buffering off; }}
        location /files/ {{ }}
        location / {{
            if ($http_sec_fetch_dest = document) {{ rewrite ^ /pages/any/0.html last; }}
            try_files /files/small.png =404;
        }}
    }}
}}
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(port: int) -> None:
    deadline = time.monotonic() + 60
    while True:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.005)


class Origins:
    def __init__(self, folder: Path, data: Path, hosts: Iterable[str]) -> None:
        self.plain, self.secure, self.relay, self.slow = (free_port() for _ in range(4))
        self.ca_file = folder / "origin-ca.pem"
        self.page_count = _write_files(folder / "www", data)
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        authority.issue_cert("localhost", *hosts).private_key_and_cert_chain_pem.write_to_path(folder / "origin.pem")
        user = "user root;" if os.geteuid() == 0 else ""
        (folder / "nginx.conf").write_text(
            _CONFIG.format(user=user, plain=self.plain, secure=self.secure, slow=self.slow)
        )
        self._processes = [
            subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]),
            subprocess.Popen([sys.executable, "-m", __name__, *map(str, (self.relay, self.secure, self.slow, folder))]),
        ]
        wait_for(self.secure)
        wait_for(self.relay)

    def close(self) -> None:
        for process in self._processes:
            process.terminate()
            process.wait()


def _write_files(www: Path, data: Path) -> int:
    for name in ("pages", "files"):
        (www / name).mkdir(parents=True)
    pages = [packed for _, packed in real_pages(data)]
    for number, packed in enumerate(pages):
        (www / "pages" / f"{number}.html.gz").write_bytes(packed)
    text = b"".join(map(gzip.decompress, pages[:120]))
    (www / "slow.html").write_bytes(text[:SLOW_PAGE_BYTES])
    (www / "pages" / "large.html.gz").write_bytes(gzip.compress(text[:10_000_000]))
    (www / "files" / "small.png").write_bytes(os.urandom(2048))
    (www / "files" / "large.bin").write_bytes(os.urandom(DOWNLOAD_BYTES))
    return len(pages)


async def _serve(relay: int, target: int, slow: int, folder: Path) -> None:
    async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while data := await reader.read(65536):
                writer.write(data)
        finally:
            writer.close()

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if await reader.read(4096):
            answers, questions = await asyncio.open_connection("127.0.0.1", target)
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await asyncio.gather(copy(reader, questions), copy(answers, writer), return_exceptions=True)

    async def drip(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """nginx's own rate limit sends a second's worth at once."""
        page = (folder / "www" / "slow.html").read_bytes()
        await reader.read(4096)
        writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % len(page))
        began = time.monotonic()
        for start in range(0, len(page), 5000):
            await asyncio.sleep(began + (start + 5000) / SLOW_BYTES_A_SECOND - time.monotonic())
            writer.write(page[start : start + 5000])
        writer.close()

    await asyncio.start_server(drip, "127.0.0.1", slow)
    await (await asyncio.start_server(connect, "127.0.0.1", relay)).serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4])))
