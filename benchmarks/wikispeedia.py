"""What the assistant's benchmarks share: a scratch install driven through the command, and Wikispeedia."""

import json
import os
import subprocess
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from storage.home import Home
from storage.records import read_records, write_records

COMMAND = str(Path(sys.executable).with_name("adprune"))


class Scratch:
    def __init__(self, folder: Path, settings: str = "") -> None:
        self.home = Home.at(folder)
        self.home.folder()
        self.home.config.write_text(f"lists = []\n{settings}")
        self.seconds = self.cpu_seconds = 0.0

    def run(self, *arguments: object, records: Iterable[dict] | None = None) -> list[dict]:
        """`records` become a file, which is the last argument. The time taken is added to `seconds`."""
        if records is not None:
            write_records(file := self.home.data / "input.jsonl", records)
            arguments = (*arguments, file)
        started, before = time.perf_counter(), sum(os.times()[2:4])
        output = subprocess.check_output(
            [COMMAND, *map(str, arguments), "--json"], env=os.environ | {"ADPRUNE_HOME": str(self.home.data)}
        )
        self.seconds += time.perf_counter() - started
        self.cpu_seconds += sum(os.times()[2:4]) - before
        if records is not None:
            file.unlink()
        return [json.loads(line) for line in output.splitlines()]


@contextmanager
def scratch(settings: str = "") -> Iterator[Scratch]:
    with TemporaryDirectory() as folder:
        yield Scratch(Path(folder), settings)


def data_folder() -> Path:
    if len(sys.argv) < 2:
        sys.exit("Give the folder that holds the evaluation data.")
    return Path(sys.argv[1])


def records(name: str) -> list[dict]:
    return [record for _, record in read_records(data_folder() / name)]


def pages() -> tuple[list[dict], dict[str, set[str]]]:
    """The pages without their answer key, and the key."""
    everything = records("wikispeedia/pages.jsonl.gz")
    return everything, {page["url"]: set(page.pop("topics")) for page in everything}


def tours(fifth: int = 0) -> tuple[list[dict], list[dict]]:
    """Shuffled, and split so that no goal of the second list is in the first."""
    everything = records("wikispeedia/tours.jsonl.gz")
    Random(0).shuffle(everything)
    held_out = {tour["goal"] for tour in everything if zlib.crc32(tour["goal"].encode()) % 5 == fifth}
    return [t for t in everything if t["goal"] not in held_out], [t for t in everything if t["goal"] in held_out]
