"""Working through a long stream a part at a time."""

from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import islice
from typing import TypeVar

REPORT_EVERY = 100

Item = TypeVar("Item")

# Takes a stage's name, how much of it is done, and its total if known. It may raise to cancel.
Report = Callable[[str, int, int | None], object]


def report_nothing(stage: str, done: int, total: int | None) -> None:
    pass


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def counted(
    items: Iterable[Item], stage: str, report: Report, total: int | None = None
) -> Iterator[Item]:
    total = len(items) if isinstance(items, Sized) else total
    done = 0
    for done, item in enumerate(items, start=1):
        if done % REPORT_EVERY == 1:
            report(stage, done - 1, total)
        yield item
    report(stage, done, done)
