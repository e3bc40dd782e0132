"""Progress on standard error, shown only when that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial


@contextmanager
def count_progress(description: str) -> Iterator[Callable[[int], None]]:
    """Show a running count, and yield the function that adds to it."""
    with _counter(description) as update:
        yield lambda count: update(advance=count)


@contextmanager
def stage_progress() -> Iterator[Callable[[str, int, int | None], None]]:
    """Show the current stage, and yield a callback that takes its name, count and total."""
    with _counter("Reading") as update:
        yield lambda name, done, _: update(description=name.title(), completed=done)


@contextmanager
def _counter(description: str) -> Iterator[Callable[..., None]]:
    """Yield the function that updates one task. Rich is slow to import, so only a terminal does."""
    if not sys.stderr.isatty():
        yield lambda **_: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    with Progress(
        SpinnerColumn(),
        "{task.description}: {task.completed:,}",
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as progress:
        yield partial(progress.update, progress.add_task(description, total=None))
