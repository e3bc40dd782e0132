"""Pairs per second over HTTP beside a MiniLM cross-encoder, time to ready, and memory.

    python -m benchmarks.speed DATA_FOLDER

The client, the server and the cross-encoder share one core (Linux only). No name is sent twice, so
no cache of names can help. The two take turns on each batch, so a noisy machine slows both.
"""

import os
import platform
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.baselines.cross_encoder import CrossEncoder, Names
from benchmarks.support.server import Server, serving
from models import compiled
from models.files.pairs import read_pairs

SOURCES = ("abt-buy", "amazon-google", "walmart-amazon", "wdc-*")
WARM_UP_PAIRS = 128
ENCODER_BATCH_SIZES = (1, 4, 16, 64)


def main(
    data_folder: Annotated[Path, typer.Argument(help="Holds abt-buy, wdc-shoes and the others.")],
    pairs: Annotated[int, typer.Option(min=1, help="How many pairs to time.")] = 5000,
    batch: Annotated[int, typer.Option(min=1, help="Pairs in one request.")] = 1000,
) -> None:
    pool = _distinct_pairs(data_folder)
    if len(pool) < WARM_UP_PAIRS + pairs:
        raise typer.BadParameter(f"{data_folder} has only {len(pool):,} pairs of distinct names.")
    warm_up, timed = pool[:WARM_UP_PAIRS], pool[WARM_UP_PAIRS:][:pairs]
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # Children inherit it.
    length = sum(len(left) + len(right) for left, right in timed) / (2 * pairs)
    print(f"{pairs:,} pairs in batches of {batch:,}; a name has {length:.0f} characters on average")
    print(f"One core of {_processor()}, Python {platform.python_version()}")
    print("The matcher is", "compiled" if compiled.in_use() else "plain Python")

    with TemporaryDirectory() as home:
        with serving(Path(home)) as server:
            print(f"Ready on an empty database: {server.seconds_to_ready:.1f} s")
        with serving(Path(home)) as server:
            print(f"Ready on later starts: {server.seconds_to_ready:.1f} s")
            server.wait_until_idle()
            _report_memory("at start", server)
            _compare(server, warm_up, [timed[at : at + batch] for at in range(0, pairs, batch)])
            _report_memory("afterwards", server)


def _distinct_pairs(folder: Path) -> list[Names]:
    candidates = list(_all_pairs(folder))
    Random(0).shuffle(candidates)
    seen: set[str] = set()
    chosen = []
    for left, right in candidates:
        if left != right and seen.isdisjoint((left, right)):
            seen.update((left, right))
            chosen.append((left, right))
    return chosen


def _all_pairs(folder: Path) -> Iterator[Names]:
    for source in SOURCES:
        for path in sorted(folder.glob(f"{source}/train.csv.gz")):
            for pair in read_pairs(path, on_problem=lambda _: None):
                yield pair.left.name, pair.right.name


def _compare(server: Server, warm_up: list[Names], batches: list[list[Names]]) -> None:
    server.match(warm_up)
    encoder = CrossEncoder()
    encoder.run(warm_up, size=max(ENCODER_BATCH_SIZES))
    ours = 0.0
    by_size = dict.fromkeys(ENCODER_BATCH_SIZES, 0.0)
    for batch in batches:
        ours += _seconds(server.match, batch)
        # The sizes are close, so a short trial would often pick the wrong one.
        for size in by_size:
            by_size[size] += _seconds(partial(encoder.run, size=size), batch)
    size, theirs = min(by_size.items(), key=itemgetter(1))
    count = sum(map(len, batches))
    print(f"Samesku over HTTP: {count / ours:,.0f} pairs/s")
    print(f"MiniLM-L6 int8, at its best batch size ({size}): {count / theirs:,.0f} pairs/s")
    print(f"Ratio: {theirs / ours:.1f}")


def _seconds(work: Callable[[Sequence[Names]], object], pairs: Sequence[Names]) -> float:
    start = time.perf_counter()
    work(pairs)
    return time.perf_counter() - start


def _report_memory(moment: str, server: Server) -> None:
    own, children = server.resident_megabytes()
    print(f"Resident memory {moment}: {own:.0f} MB, and {children:.0f} MB in the job worker")


def _processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


if __name__ == "__main__":
    typer.run(main)
