"""Starts each proxy as its users run it."""

import http.client
import os
import ssl
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import tomlkit
from mitmproxy.certs import CertStore

from benchmarks.peers.origins import free_port, wait_for
from proxy.authority import certificate_path
from proxy.journal import WRITE_EVERY_SECONDS
from storage.home import Home

NAMES = ("adprune", "Privoxy", "mitmdump")
BIN = Path(sys.executable).parent

_PRIVOXY_CONFIG = """
confdir /etc/privoxy
actionsfile match-all.action
actionsfile default.action
actionsfile {folder}/own.action
filterfile default.filter
listen-address 127.0.0.1:{port}
buffer-limit 4096
keep-alive-timeout 300
default-server-timeout 300
tolerate-pipelining 1
socket-timeout 300
ca-directory {folder}
ca-cert-file mitmproxy-ca-cert.pem
ca-key-file mitmproxy-ca.pem
ca-password none
certificate-directory {folder}/certificates
trusted-cas-file {roots}
"""


@dataclass
class Running:
    name: str
    port: int
    ca_file: Path
    process: psutil.Process
    started_in: float

    def __post_init__(self) -> None:
        self.tls = ssl.create_default_context(cafile=self.ca_file)
        self.tls.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Privoxy's certificates fail it

    def cpu_seconds(self) -> float:
        """With every thread, once queued writes have been made."""
        time.sleep(WRITE_EVERY_SECONDS * 1.5)
        return float(sum(self.process.cpu_times()[:4]))

    def connection(self, host: str, port: int, secure: bool = True) -> http.client.HTTPConnection:
        if not secure:
            return http.client.HTTPConnection("127.0.0.1", self.port)
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls)
        connection.set_tunnel(host, port)
        return connection


@dataclass
class Lab:
    folder: Path
    easylist: Path

    def __post_init__(self) -> None:
        self.home = Home.at(self.folder / "home")
        self.home.folder()
        self.environment = os.environ | {"ADPRUNE_HOME": str(self.home.data)}
        # Privoxy and mitmdump share one RSA authority.
        CertStore.create_store(self.folder, "mitmproxy", 2048)
        (self.folder / "certificates").mkdir()
        self.configure()

    def configure(self, **settings: object) -> None:
        self.home.config.write_text(tomlkit.dumps({"lists": [str(self.easylist)]} | settings))

    def adprune(self, *arguments: object) -> list[str]:
        return [str(BIN / "adprune"), *map(str, arguments)]

    @contextmanager
    def run(self, name: str, roots: Path, upstream: int = 0, ad_hosts: Sequence[str] = ()) -> Iterator[Running]:
        port = free_port()
        command = getattr(self, f"_{name.lower()}")(port, roots, upstream, ad_hosts)
        start = time.perf_counter()
        process = subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        try:
            if name == "adprune" and process.stdout:
                process.stdout.readline()
            wait_for(port)
            ca_file = certificate_path(self.home) if name == "adprune" else self.folder / "mitmproxy-ca-cert.pem"
            yield Running(name, port, ca_file, psutil.Process(process.pid), time.perf_counter() - start)
        finally:
            process.terminate()
            process.communicate()

    def _adprune(self, port: int, roots: Path, upstream: int, ad_hosts: Sequence[str]) -> list[str]:
        (hosts := self.folder / "ad-hosts.txt").write_text("".join(f"0.0.0.0 {host}\n" for host in ad_hosts))
        forward = {"upstream_proxy": f"http://127.0.0.1:{upstream}"} if upstream else {}
        self.configure(port=port, upstream_ca=str(roots), lists=[str(self.easylist), str(hosts)], **forward)
        return self.adprune("run")

    def _privoxy(self, port: int, roots: Path, upstream: int, ad_hosts: Sequence[str]) -> list[str]:
        actions = "{+https-inspection +filter{banners-by-link}}\n/\n"
        if ad_hosts:  # refused at CONNECT, which is Privoxy at its cheapest
            actions += "{+block{ad} -https-inspection}\n" + "".join(f"{host}\n" for host in ad_hosts)
        (self.folder / "own.action").write_text(actions)
        config = _PRIVOXY_CONFIG.format(folder=self.folder, port=port, roots=roots)
        (self.folder / "privoxy.conf").write_text(config + (f"forward / 127.0.0.1:{upstream}\n" if upstream else ""))
        return ["privoxy", "--no-daemon", str(self.folder / "privoxy.conf")]

    def _mitmdump(self, port: int, roots: Path, upstream: int, ad_hosts: Sequence[str]) -> list[str]:
        command = [str(BIN / "mitmdump"), "-q", "--listen-host", "127.0.0.1", "-p", str(port)]
        command += ["--set", f"confdir={self.folder}", "--set", f"ssl_verify_upstream_trusted_ca={roots}"]
        return command + (["--mode", f"upstream:http://127.0.0.1:{upstream}"] if upstream else [])
