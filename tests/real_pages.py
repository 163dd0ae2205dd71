"""The saved pages in the evaluation data."""

import gzip
import json

from tests.install import DATA


def real_pages(data=DATA):
    """Each page's URL and gzipped bytes."""
    index = map(json.loads, (data / "pages" / "index.jsonl").read_text().splitlines())
    return [(entry["url"], (data / "pages" / entry["file"]).read_bytes()) for entry in index]


def unzipped_pages(data=DATA):
    return [(url, gzip.decompress(packed)) for url, packed in real_pages(data)]
