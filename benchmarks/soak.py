"""200,000 mixed requests over 100 connections, while models are retrained and swapped in.

Usage: python -m benchmarks.soak DATA_FOLDER
"""

import gzip
import hashlib
import json
import random
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx

from benchmarks.peers import traffic
from benchmarks.peers.origins import Origins
from benchmarks.peers.proxies import Lab, Running
from tests.real_pages import real_pages
from tests.running_proxy import NAVIGATION, eventually, subrequest

REQUESTS = 200_000
CONNECTIONS = 100
REQUESTS_A_CONNECTION = 250
WARM_UP_SHARE = 0.2
MIX = {"asset": 84, "page": 5, "ad": 10, "missing": 1}


class Soak:
    def __init__(self, lab: Lab, proxy: Running, pages: list[bytes]) -> None:
        self.lab, self.proxy = lab, proxy
        self.asset = (lab.folder / "www" / "files" / "small.png").read_bytes()
        self.outcomes: Counter[str] = Counter()
        self.counting = threading.Lock()
        self.swaps = 0
        self.pages = pages
        self.served: Counter[tuple[int, bytes]] = Counter()
        with self.client(http2=False) as client:
            self.expected = [self.reference(client, number, page) for number, page in enumerate(pages)]

    def client(self, http2: bool) -> httpx.Client:
        tls = ssl.create_default_context(cafile=self.proxy.ca_file)
        return httpx.Client(proxy=f"http://127.0.0.1:{self.proxy.port}", verify=tls, http2=http2, timeout=60)

    def page(self, client: httpx.Client, number: int, visit: int) -> bytes:
        response = client.get(f"https://news.replay.example/pages/r{visit}/{number}.html", headers=NAVIGATION)
        return response.raise_for_status().content

    def reference(self, client: httpx.Client, number: int, saved: bytes) -> bytes:
        """What a page looks like from an idle proxy: the saved bytes less its ads, and then our additions."""
        body = self.page(client, number, 0)
        remaining = iter(saved)
        assert all(byte in remaining for byte in body[: body.rfind(b"<style")]), number
        return hashlib.sha256(body).digest()

    def is_right(self, client: httpx.Client, kind: str, chance: random.Random) -> bool:
        if kind == "page":
            number = chance.randrange(len(self.expected))
            digest = hashlib.sha256(self.page(client, number, chance.getrandbits(40))).digest()
            with self.counting:
                self.served[number, digest] += 1
            return True  # until `check_pages` says otherwise
        path, expected = {
            "asset": (f"files/small.png?{chance.random()}", 200),
            "ad": (f"blocked-by-the-user/{chance.random()}", 403),
            "missing": ("files/none", 404),
        }[kind]
        response = client.get(
            f"https://news.replay.example/{path}", headers=subrequest("image", "https://news.replay.example/")
        )
        return response.status_code == expected and (kind != "asset" or response.content == self.asset)

    def browse(self, seed: int) -> None:
        """A quarter of the clients speak HTTP/2, and each reconnects now and then."""
        chance = random.Random(seed)
        for _ in range(REQUESTS // CONNECTIONS // REQUESTS_A_CONNECTION):
            with self.client(http2=seed % 4 == 0) as client:
                for kind in chance.choices(list(MIX), list(MIX.values()), k=REQUESTS_A_CONNECTION):
                    try:
                        outcome = "right" if self.is_right(client, kind, chance) else f"altered {kind}"
                    except httpx.HTTPError as error:
                        outcome = f"failed {kind}: {error!r}"
                    with self.counting:
                        self.outcomes[outcome] += 1

    def retrain_until(self, stop: threading.Event) -> None:
        """Each round teaches one new ad host, and waits until the proxy blocks it."""
        with self.client(http2=False) as client:
            while not stop.is_set():
                ad, page = f"https://canary{self.swaps}.replay.example/a", "https://site1.example/"
                labels = "\n".join(
                    json.dumps({"url": f"{ad}{n}", "page": page, "type": "image", "label": "ad"}) for n in range(9)
                )
                command = self.lab.adprune("import", "labels", "-")
                subprocess.run(
                    command, input=labels.encode(), env=self.lab.environment, capture_output=True, check=True
                )
                eventually(
                    lambda ad=ad, page=page: client.get(f"{ad}1", headers=subrequest("image", page)).status_code == 403,
                    60,
                )
                self.swaps += 1

    def check_pages(self) -> None:
        """Retraining can move a borderline verdict, so a page must match the first model's version or the last's."""
        with self.client(http2=False) as client:
            for (number, digest), count in self.served.items():
                if digest != self.expected[number]:
                    is_right = digest == self.reference(client, number, self.pages[number])
                    self.outcomes["right"] -= count
                    self.outcomes["right by the last model" if is_right else "altered page"] += count

    def run(self) -> None:
        stop, began, memory = threading.Event(), time.monotonic(), []
        with ThreadPoolExecutor(CONNECTIONS + 1) as pool:
            training = pool.submit(self.retrain_until, stop)
            clients = [pool.submit(self.browse, seed) for seed in range(CONNECTIONS)]
            while not all(client.done() for client in clients):
                time.sleep(1)
                memory.append((self.outcomes.total() / REQUESTS, self.proxy.process.memory_info().rss / 1e6))
            stop.set()
            for future in (training, *clients):
                future.result()
        self.check_pages()
        warm = max(size for share, size in memory if share <= WARM_UP_SHARE)
        peak = max(size for share, size in memory if share > WARM_UP_SHARE)
        print(f"{dict(self.outcomes)} in {time.monotonic() - began:.0f} s, with {self.swaps} model swaps")
        print(f"Peak memory: {warm:.0f} MB in the first fifth, {peak:.0f} MB after it ({peak / warm - 1:+.1%})")


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder), data / "lists" / "easylist-2024-10.txt")
        traffic.train(lab, data)
        subprocess.run(
            lab.adprune("block", "news.replay.example/blocked-by-the-user/"), env=lab.environment, check=True
        )
        with (
            closing(Origins(lab.folder, data, ["*.replay.example"])) as origins,
            lab.run("adprune", origins.ca_file, origins.relay) as proxy,
        ):
            Soak(lab, proxy, [gzip.decompress(packed) for _, packed in real_pages(data)]).run()


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
