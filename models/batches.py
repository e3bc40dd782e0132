"""Working through many items: in batches, and with reports of progress."""

from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

REPORT_EVERY = 100

# Takes a stage's name, how much of it is done, and its total if known. It may raise to cancel.
ProgressCallback = Callable[[str, int, int | None], object]


def interruptible_list(results: Iterable[Result]) -> list[Result]:
    """Collect results while letting other threads run, as `list` and compiled code do not."""
    return [result for result in results]  # noqa: C416


def ignore_progress(stage: str, done: int, total: int | None) -> None:
    pass


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def track_progress(
    items: Iterable[Item], stage: str, report: ProgressCallback, total: int | None = None
) -> Iterator[Item]:
    """Yield the items, and report now and then how many are done."""
    total = len(items) if isinstance(items, Sized) else total
    done = 0
    for done, item in enumerate(items, start=1):
        if done % REPORT_EVERY == 1:
            report(stage, done - 1, total)
        yield item
    report(stage, done, done)
