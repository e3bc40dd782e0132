"""What the `samesku` package costs: its import, a second `match`, and `link` beside the command.

    python -m benchmarks.package SHOPS_FOLDER [--shop croatia-food] [--runs 5]

Each figure comes from a new process. `link` is a first call, so it includes the start of the child,
and not the reading of the frames. It and the command take turns, and must give the same table.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import pandas as pd
import typer

from benchmarks.shops.speed import COLUMNS

IMPORT = """
import time
started = time.perf_counter()
import samesku
print(time.perf_counter() - started)
"""
MATCH = """
import json, sys, time, pandas, samesku
offers, catalogue = (pandas.read_csv(path)["name"][:1000] for path in sys.argv[1:])
seconds = []
for left, right in zip(offers, catalogue):
    started = time.perf_counter()
    samesku.match(left, right)
    seconds.append(time.perf_counter() - started)
print(json.dumps(seconds))
"""
LINK = """
import os, sys, time, pandas, samesku
offers, catalogue = (pandas.read_csv(path, dtype=str) for path in sys.argv[1:3])
started, used = time.perf_counter(), sum(os.times()[:4])
links = samesku.link(offers, catalogue)
seconds = time.perf_counter() - started
samesku.close()
print([seconds, sum(os.times()[:4]) - used])
links.to_csv(sys.argv[3], index=False)
"""


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    shop: str = "croatia-food",
    runs: Annotated[int, typer.Option(min=1, help="Give the median of so many.")] = 5,
) -> None:
    rows = pd.read_csv(folder / f"{shop}.csv.gz", dtype=str)
    with TemporaryDirectory() as scratch:
        os.environ["SAMESKU_HOME"] = scratch
        tables = [Path(scratch, f"{role}.csv") for role in ("offer", "catalogue")]
        for path in tables:
            rows[rows["role"] == path.stem].reindex(columns=COLUMNS).to_csv(path, index=False)
        _command("models", "list")  # The first command stores the starters.
        print(f"import samesku: {1000 * median(_python(IMPORT) for _ in range(runs)):.1f} ms")
        _print_matches([_python(MATCH, *tables) for _ in range(runs)])
        _compare_links(tables, Path(scratch), runs)


def _print_matches(runs: list[list[float]]) -> None:
    first, second = (median(own[call] for own in runs) for call in (0, 1))
    cuts = quantiles((each for own in runs for each in own[1:]), n=100)
    print(
        f"match: first {first:.2f} s, second {1000 * second:.2f} ms. Of all after the first, "
        f"median {1000 * cuts[49]:.2f} ms, 99th percentile {1000 * cuts[98]:.2f} ms"
    )


def _compare_links(tables: list[Path], scratch: Path, runs: int) -> None:
    by_package, by_command = scratch / "package.csv", scratch / "command.csv"
    turns = [
        (*_python(LINK, *tables, by_package), *_command("link", *tables, "-o", by_command))
        for _ in range(runs)
    ]
    compared = ["id", "match_id", "score", "decision"]
    pd.testing.assert_frame_equal(*(pd.read_csv(p)[compared] for p in (by_package, by_command)))
    ours, our_processor, theirs, their_processor = map(median, zip(*turns, strict=True))
    print(
        f"link: {ours:.2f} s on frames, {theirs:.2f} s by the command, {ours / theirs:.2f} times. "
        f"Processor time: {our_processor:.2f} s, {their_processor:.2f} s, "
        f"{our_processor / their_processor:.2f} times"
    )


def _python(program: str, *arguments: Path) -> Any:
    command = [sys.executable, "-W", "ignore", "-c", program, *map(str, arguments)]
    return json.loads(subprocess.check_output(command))


def _command(*arguments: str | Path) -> tuple[float, float]:
    """Run the command, and give its wall and processor seconds."""
    started, used = time.perf_counter(), sum(os.times()[:4])
    subprocess.run([sys.executable, "-m", "samesku", *arguments], capture_output=True, check=True)
    return time.perf_counter() - started, sum(os.times()[:4]) - used


if __name__ == "__main__":
    typer.run(main)
