"""Time and peak memory of `dedupe` and `link` as whole processes, beside sparse TF-IDF search.

    python -m benchmarks.shops.speed shop SHOPS_FOLDER
    python -m benchmarks.shops.speed names DATA_FOLDER [--rows N]... [--no-peer]

The commands take turns, so that a noisy machine slows them alike. It needs Linux and two cores.
"""

import csv
import gzip
import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from random import Random
from statistics import median
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Annotated, NamedTuple

import psutil
import typer

COLUMNS = ("id", "source", "name", "brand", "price", "currency", "description", "category")
SAMESKU = str(Path(sys.executable).with_name("samesku"))
PEER = (sys.executable, "-m", "benchmarks.baselines.sparse_dedupe")
_ALPHABETS = ("aeiou", "bcdfhjnprstvz", "аеиоуя", "бвгдзклмнпрст", "123456789")
# A sample walks the page tables, which takes up to a tenth of a second from the run.
_SECONDS_BETWEEN_SAMPLES = 2

Row = dict[str, str]
Folder = Annotated[Path, typer.Argument(exists=True, file_okay=False)]
Runs = Annotated[int, typer.Option(min=1, help="Give the median of so many.")]

cli = typer.Typer(add_completion=False)


class Command(NamedTuple):
    arguments: Sequence[str]
    cores: int = 2


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float


@cli.command()
def shop(folder: Folder, name: str = "croatia-food", runs: Runs = 3) -> None:
    """De-duplicate a whole shop set on two cores and on one, and link its offers."""
    rows = _read(folder / f"{name}.csv.gz")
    with TemporaryDirectory() as scratch:
        offers, catalogue, everything = (
            _write(Path(scratch, f"{role}.csv"), [r for r in rows if role in ("all", r["role"])])
            for role in ("offer", "catalogue", "all")
        )
        commands = {
            "peer": Command([*PEER, everything]),
            "dedupe": Command([SAMESKU, "dedupe", everything]),
            "dedupe on one core": Command([SAMESKU, "dedupe", everything], cores=1),
            "link": Command([SAMESKU, "link", offers, catalogue]),
        }
        print(f"{len(rows):,} rows")
        peer, two, one, _ = (cost.seconds for cost in _in_turns(commands, runs))
    print(f"{two / peer:.2f} times the peer's time. Two cores are {one / two:.2f} times as fast.")


@cli.command()
def names(
    folder: Folder,
    rows: Annotated[list[int], typer.Option(min=1, help="Repeat for more sizes.")] = [300_000],  # noqa: B006
    peer: bool = True,
    runs: Runs = 1,
) -> None:
    """De-duplicate bare names, shuffled. Past the 297,095 titles come enciphered copies of them."""
    titles = [row["name"] for row in _read(folder / "uhtt-titles/titles.csv.gz")]
    Random(0).shuffle(titles)
    for size in rows:
        with TemporaryDirectory() as scratch:
            table = [{"id": str(id), "name": name} for id, name in islice(_endless(titles), size)]
            path = _write(Path(scratch, "names.csv"), table, ("id", "name"))
            commands = {"dedupe": Command([SAMESKU, "dedupe", path])}
            print(f"{size:,} names")
            _in_turns(commands | ({"peer": Command([*PEER, path])} if peer else {}), runs)


def _endless(titles: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Number the titles, then copies with permuted letters and digits: other shops, as hard."""
    yield from enumerate(titles)
    for copy in count(1):
        random, old = Random(copy), "".join(_ALPHABETS)
        new = "".join("".join(random.sample(each, len(each))) for each in _ALPHABETS)
        cipher = str.maketrans(old + old.upper(), new + new.upper())
        yield from enumerate((title.translate(cipher) for title in titles), copy * len(titles))


def _read(path: Path) -> list[Row]:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _write(path: Path, rows: Sequence[Row], columns: Sequence[str] = COLUMNS) -> str:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return str(path)


def _in_turns(commands: Mapping[str, Command], runs: int) -> list[Cost]:
    """Print and return each command's median cost."""
    costs = defaultdict(list)
    with TemporaryDirectory() as home:
        _cost(Command([SAMESKU, "models", "list"]), home)  # The first command stores the starters.
        for name, command in [*commands.items()] * runs:
            costs[name].append(_cost(command, home))
    medians = [Cost(*map(median, zip(*own, strict=True))) for own in costs.values()]
    for name, (seconds, processor, megabytes) in zip(costs, medians, strict=True):
        print(
            f"  {name}: {seconds:.1f} s, {processor:.1f} s of processor time, {megabytes:,.0f} MB",
            flush=True,
        )
    return medians


def _cost(command: Command, home: str) -> Cost:
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[: command.cores]))
    arguments, started = ["taskset", "-c", cores, *command.arguments], time.perf_counter()
    environment = os.environ | {"SAMESKU_HOME": home}
    process = Popen(arguments, stdout=DEVNULL, stderr=DEVNULL, env=environment)
    samples, ended = list[int](), Event()
    Thread(target=lambda: samples.extend(_memory_samples(process.pid, ended))).start()
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
    ended.set()
    if process.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed.")
    peak = max([usage.ru_maxrss * 1024, *samples])
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak / 1e6)


def _memory_samples(id: int, ended: Event) -> Iterator[int]:
    """Yield the bytes that a process and its workers hold together, counting a shared page once."""
    process = psutil.Process(id)
    while not ended.wait(_SECONDS_BETWEEN_SAMPLES):
        with suppress(psutil.Error):
            if workers := process.children():
                yield sum(each.memory_full_info().pss for each in (process, *workers))


if __name__ == "__main__":
    cli()
