"""Usage: python -m benchmarks.peers DATA_FOLDER [--only WORKLOAD...] [--proxies NAME...]"""

import argparse
import shutil
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.peers import chromium_load, traffic, workloads
from benchmarks.peers.origins import Origins
from benchmarks.peers.proxies import NAMES, Lab

WORKLOADS = ("pages", "first_byte", "assets", "latency", "download", "replay", "chromium", "commands")
PROGRAMS = {
    "nginx": "nginx-light",
    "privoxy": "privoxy",
    "curl": "curl",
    "chromium": "chromium",
    "certutil": "libnss3-tools",
}

type Table = dict[str, dict[str, float]]


def measure(data: Path, folder: Path, wanted: list[str], names: list[str]) -> Table:
    table: Table = defaultdict(dict)

    def record(name: str, figures: workloads.Figures) -> None:
        for row, figure in figures.items():
            print(f"{name}: {row}: {figure:.3g}", file=sys.stderr, flush=True)
            table[row][name] = figure

    lab = Lab(folder, data / "lists" / "easylist-2024-10.txt")
    traffic.train(lab, data)
    loads, ad_hosts = traffic.page_loads(data)
    with closing(Origins(folder, data, ["*.replay.example"])) as origins:
        with ExitStack() as stack:
            proxies = [stack.enter_context(lab.run(name, origins.ca_file)) for name in names]
            for workload in ("pages", "assets"):
                if workload in wanted:
                    table |= getattr(workloads, workload)(proxies, origins)
            for proxy in proxies:
                for workload in ("first_byte", "latency", "download"):
                    if workload in wanted:
                        arguments = (proxy, origins, lab) if workload == "latency" else (proxy, origins)
                        record(proxy.name, getattr(workloads, workload)(*arguments))
                record(proxy.name, {"Resident memory after the above (MB)": proxy.process.memory_info().rss / 1e6})
                record(proxy.name, {"Start until it accepts (s)": proxy.started_in})
        if "replay" in wanted:
            with ExitStack() as stack:
                proxies = [
                    stack.enter_context(lab.run(name, origins.ca_file, origins.relay, ad_hosts)) for name in names
                ]
                table |= workloads.replay(proxies, loads, set(ad_hosts))
    if "chromium" in wanted:
        for name, figure in chromium_load.load_times(lab, names).items():
            record(name, {"Ad-heavy page in Chromium (ms)": figure})
    if "commands" in wanted:
        record("adprune", workloads.commands(lab))
    return table


def show(table: Table) -> None:
    print("| Work | adprune | Privoxy | mitmdump | Privoxy ÷ adprune | mitmdump ÷ adprune |\n|---|--:|--:|--:|--:|--:|")
    for row, figures in table.items():
        cells = [f"{figures[name]:.{0 if figures[name] >= 100 else 2}f}" if name in figures else "" for name in NAMES]
        ratios = [
            f"{figures[name] / figures['adprune']:.2f}" if {name, "adprune"} <= figures.keys() else ""
            for name in NAMES[1:]
        ]
        direct = f"; {figures['no proxy']:.0f} with no proxy" if "no proxy" in figures else ""
        print("| " + " | ".join([row + direct, *cells, *ratios]) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--proxies", nargs="+", choices=NAMES, default=NAMES)
    arguments = parser.parse_args()
    if missing := [package for program, package in PROGRAMS.items() if not shutil.which(program)]:
        sys.exit(f"Some programs are not on the PATH. On Debian: apt-get install {' '.join(missing)}")
    with tempfile.TemporaryDirectory() as folder:
        show(measure(arguments.data.absolute(), Path(folder), arguments.only, arguments.proxies))


main()
