"""Spark's links and clusters beside the local engine's, also when an executor is killed.

    python -m benchmarks.spark DATA_FOLDER [--only link|dedupe]

It fails if any F1 is more than 1 from the local engine's.
"""

import csv
import os
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal, NamedTuple

import typer
from pyspark.sql import DataFrame, SparkSession

from app.cli.dedupe import dedupe
from app.cli.link import link
from app.spark.engine import SparkEngine
from benchmarks.support.scores import link_scores, pairwise_scores, read_matches
from benchmarks.support.spark import as_frame, local_cluster, losing_an_executor, tasks_done
from models.files.products import read_listings

TOLERANCE = 1.0
# Small enough that components are cut on this file, as the largest would be on 100 million offers.
SMALL_PART = 100

Rows = list[dict[str, str]]


class Task(NamedTuple):
    """`local` writes a CSV file. `answer` names the columns on which two rows must agree."""

    name: str
    local: Callable[[str], None]
    on_spark: Callable[..., DataFrame]
    f1: Callable[[Rows], float]
    answer: tuple[str, ...]


def main(
    data_folder: Annotated[Path, typer.Argument(help="Holds abt-buy and pricerunner.")],
    offers: Annotated[str, typer.Option(help="The file of pricerunner.")] = "offers-test",
    only: Annotated[Literal["link", "dedupe"] | None, typer.Option(help="One of the two.")] = None,
) -> None:
    with TemporaryDirectory() as home, local_cluster() as spark:
        os.environ |= {"SAMESKU_HOME": home, "SAMESKU_DATABASE_URL": f"sqlite:///{home}/own.db"}
        links = [_link(data_folder / "abt-buy", spark, one_to_one) for one_to_one in (False, True)]
        clusters = _dedupe(data_folder / "pricerunner" / f"{offers}.csv.gz", spark)
        tasks = [task for task in (*links, clusters) if task.name.startswith(only or "")]
        gaps = [_compare(task, spark, Path(home), cut=task is clusters) for task in tasks]
    print(f"Largest difference in F1: {max(gaps):.2f} (target: at most {TOLERANCE:g})")
    raise typer.Exit(int(max(gaps) > TOLERANCE))


def _link(folder: Path, spark: SparkSession, one_to_one: bool) -> Task:
    left, right = folder / "left.csv.gz", folder / "right.csv.gz"

    def f1(rows: Rows) -> float:
        made = {(row["id"], row["match_id"]) for row in rows if row["decision"] == "match"}
        return link_scores(made, read_matches(folder)).f1

    return Task(
        f"link{' --one-to-one' * one_to_one} on {folder.name}",
        lambda output: link(str(left), str(right), output, one_to_one=one_to_one),
        lambda: SparkEngine(spark).link(
            as_frame(spark, left), as_frame(spark, right), one_to_one=one_to_one
        ),
        f1,
        ("id", "match_id", "decision"),
    )


def _dedupe(path: Path, spark: SparkSession) -> Task:
    truth = list(read_listings(path))
    return Task(
        f"dedupe --ignore colour on {path.name}",
        lambda output: dedupe(str(path), output, ignore=["colour"]),
        lambda **size: SparkEngine(spark, ignore="colour", **size).dedupe(as_frame(spark, path)),
        lambda rows: pairwise_scores(truth, [row["cluster"] for row in rows]).f1,
        ("id", "cluster"),
    )


def _compare(task: Task, spark: SparkSession, folder: Path, *, cut: bool = False) -> float:
    task.local(str(output := folder / "local.csv"))
    with output.open(encoding="utf-8", newline="") as stream:
        local = list(csv.DictReader(stream))
    print(f"{task.name}\n  Local: F1 {task.f1(local):.2f}", flush=True)
    before = tasks_done(spark)
    gaps = [_run("Spark", task, local)]
    with losing_an_executor(spark, after_tasks=(tasks_done(spark) - before) * 2 // 3):
        gaps.append(_run("Spark, an executor killed", task, local))
    if cut:
        gaps.append(_run(f"Spark, parts of {SMALL_PART}", task, local, part_size=SMALL_PART))
    return max(gaps)


def _run(title: str, task: Task, local: Rows, **options: int) -> float:
    start = time.monotonic()
    rows = [row.asDict() for row in task.on_spark(**options).fillna("").collect()]
    pairs = zip(rows, local, strict=True)
    differing = sum(any(ours[n] != theirs[n] for n in task.answer) for ours, theirs in pairs)
    print(
        f"  {title}: F1 {task.f1(rows):.2f}; {differing} of {len(rows):,} rows differ; "
        f"{time.monotonic() - start:.0f} s",
        flush=True,
    )
    return abs(task.f1(rows) - task.f1(local))


if __name__ == "__main__":
    typer.run(main)
