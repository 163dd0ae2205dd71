"""`adprune run` as a real process, and clients for it."""

import re
import socket
import ssl
import subprocess
import time

import httpx

from proxy.authority import certificate_path
from tests.install import COMMAND

NAVIGATION = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Upgrade-Insecure-Requests": "1",
    "Sec-Fetch-Dest": "document",
    "Sec-Fetch-Mode": "navigate",
    "Sec-Fetch-Site": "none",
}


def subrequest(destination, page="https://news.example/"):
    return {"Sec-Fetch-Dest": destination, "Sec-Fetch-Site": "cross-site", "Referer": page}


def eventually(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result


class RunningProxy:
    def __init__(self, install, command=(COMMAND, "run")):
        self.install = install
        self.errors_file = install.home.data / "stderr.txt"
        with self.errors_file.open("w") as errors:
            self.process = subprocess.Popen(
                command, env=install.environment, stdout=subprocess.PIPE, stderr=errors, text=True
            )
        listening = re.search(r":(\d+)\.", self.process.stdout.readline())
        assert listening, self.errors
        self.port = int(listening[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self.ca_file = certificate_path(install.home)
        self.clients = []

    @property
    def errors(self):
        return self.errors_file.read_text()

    def client(self, **options):
        options.setdefault("verify", ssl.create_default_context(cafile=self.ca_file))
        options.setdefault("proxy", self.url)
        self.clients.append(httpx.Client(trust_env=False, timeout=30, **options))
        return self.clients[-1]

    def get(self, url, headers=NAVIGATION, **options):
        """By default, as a browser asks for a page."""
        return self.client(**options).get(url, headers=headers)

    def connect(self, host, port=443):
        """A socket that has sent CONNECT, and the proxy's answer."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=30)
        connection.sendall(f"CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\n\r\n".encode())
        return connection, connection.recv(4096)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        for client in self.clients:
            client.close()
        self.process.terminate()
        self.process.communicate(timeout=20)
        assert "Traceback" not in self.errors, self.errors
        assert kind or self.process.returncode == 0, self.errors
