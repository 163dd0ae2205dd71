"""Importing, training and verdict times: python -m benchmarks.learner_speed DATA_FOLDER"""

import json
import os
import sys
import time
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory

from benchmarks.learning import read_requests, unseen_site_split
from benchmarks.strangers import real_items
from learner.model import Model
from learner.urls import parse_url
from proxy.verdict import Judge
from storage.home import Home
from storage.labels import Label
from storage.models import read_model
from storage.settings import Settings
from training_jobs.evaluate import page_site

MILLION = 1_000_000


def timed(name: str, home: Path, *arguments: str) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-m", "adprune", *arguments]
    process = Popen(command, env={**os.environ, "ADPRUNE_HOME": str(home)}, stdout=DEVNULL, stderr=DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{name:44} {seconds:6.2f} s, {cpu:6.2f} s of CPU, {usage.ru_maxrss / 1024:5.0f} MB", flush=True)


def write_copies(path: Path, labels: list[Label], count: int) -> None:
    """Each copy of the data is on sites of its own, so that no two labels are the same."""
    with path.open("w") as file:
        for number in range(count):
            copy, index = divmod(number, len(labels))
            url, page, type, label = labels[index][:4]
            if copy and (site := page_site(labels[index])):
                url, page = (text.replace(site, f"c{copy}{site}") for text in (url, page))
                url += f"{'&' if '?' in url else '?'}copy={copy}"
            print(json.dumps({"url": url, "page": page, "type": type, "label": label}), file=file)


def time_verdicts(name: str, judge: Judge, labels: list[Label]) -> None:
    """Each URL once, in page order, so that decoding a site's tree and first seeing a host are counted."""
    questions = [(label.page, url, label.type) for label in labels if (url := parse_url(label.url))]
    start = time.process_time()
    for page, url, type in questions:
        judge.on_page(page).decide(url, type)
    print(f"{name:44} {(time.process_time() - start) / len(questions) * 1e6:6.1f} µs", flush=True)


def main(data: Path) -> None:
    requests = read_requests(data)
    labels = [label for _, label in requests]
    training, test = unseen_site_split(requests)
    with TemporaryDirectory() as name:
        folder = Path(name)
        file = folder / "labels.jsonl"
        # A child's peak memory starts from its parent's, so these run before the pages are loaded.
        timed(
            "import and train, 68,461 labels",
            folder / "all",
            "import",
            "labels",
            str(data / "requests.jsonl.gz"),
        )
        write_copies(file, labels, MILLION)
        timed("import and train, a million labels", folder / "million", "import", "labels", str(file))
        timed("  then `model`", folder / "million", "model")
        timed("  then `model tree`", folder / "million", "model", "tree", "cnn.com")
        timed("  then `export labels`", folder / "million", "export", "labels", str(file))
        for each in ("all", "million"):
            start = time.process_time()
            model = Model(content := read_model(Home.at(folder / each), print), starter=True)
            size = f"load {len(model.sites()):,} sites, {len(content or b'') / 1e6:.1f} MB"
            print(f"{size:44} {(time.process_time() - start) * 1e3:6.1f} ms")

        write_copies(file, training, len(training))
        timed("import and train, the training half", folder / "half", "import", "labels", str(file))
        links = [item for item in real_items(data) if item.type == "link"]
        easylist = str(max((data / "lists").glob("easylist*")))
        for lists, words in (((), "model"), ((easylist,), "model and EasyList")):
            judge = Judge.load(Home.at(folder / "half"), Settings(lists=lists), print)
            time_verdicts(f"verdict on a link, {words}", judge, links)
            time_verdicts(f"verdict on a request, {words}", judge, test)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
