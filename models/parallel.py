"""Run the batches of a long job on several cores, in threads or in forked processes.

Threads overlap only where NumPy or the index lets go of the interpreter's lock. Processes overlap
fully, and a forked one starts at once, with the models and the listings already in its memory. But
a fork is safe only in a program that does nothing else, so only a caller that knows so asks for it.
"""

import gc
import os
import pickle
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from io import BytesIO
from multiprocessing import get_context, parent_process
from threading import Thread
from typing import Any, TypeVar

from models.batches import ProgressCallback
from models.errors import UnavailableError

Item = TypeVar("Item")
Result = TypeVar("Result")

# A third thread would only wait for the interpreter's lock.
MOST_THREADS = 2


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def threaded_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map in threads. Items are taken as threads come free, so cancelling keeps in step."""
    count, pending = min(usable_cores(), MOST_THREADS), deque[Future[Result]]()
    with ThreadPoolExecutor(count) as threads:
        for item in items:
            pending.append(threads.submit(work, item))
            if len(pending) > count:
                yield pending.popleft().result()
        yield from (each.result() for each in pending)


@dataclass(frozen=True)
class Workers:
    """Where batches run: in so many forked `processes`, or with only one, in threads.

    A result is copied back from its process, but for the `shared` objects in it, by their `id`.
    Those are instances of a class of ours, such as listings: pickle always copies a plain list.
    """

    processes: int = 1
    shared: dict[int, object] = field(default_factory=dict, repr=False)

    @classmethod
    def on_every_core(cls, most: int) -> "Workers":
        """Fork on Linux alone. Windows cannot, and the libraries of macOS do not survive it."""
        return cls(min(usable_cores(), most) if sys.platform == "linux" else 1)

    def sharing(self, objects: Iterable[object]) -> "Workers":
        if self.processes == 1:
            return self
        return replace(self, shared=self.shared | {id(each): each for each in objects})

    @contextmanager
    def map(
        self, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Iterator[Result]]:
        """Give the results in order. Processes start at once, so the caller may do other work."""
        if min(self.processes, len(items)) <= 1:
            yield threaded_map(work, items) if len(items) > 1 else map(work, items)
            return
        pool = ProcessPoolExecutor(
            min(self.processes, len(items)),
            get_context("fork"),
            _start_worker,
            (lambda at: self._pickled(work(items[at])),),
        )
        try:
            yield map(self._unpickled, pool.map(_run_task, range(len(items))))
        except BrokenProcessPool:
            raise UnavailableError(
                "A process of the run was killed, most likely for want of memory. Free some, or "
                "set SAMESKU_MAX_RUN_PROCESSES=1."
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)

    def _pickled(self, result: object) -> bytes:
        shared, stream = self.shared, BytesIO()

        class Pickler(pickle.Pickler):
            # Unlike `persistent_id`, this is asked once for an object, and never for a number.
            def reducer_override(self, each: object) -> Any:
                return (_shared, (id(each),)) if id(each) in shared else NotImplemented

        Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(result)
        return stream.getvalue()

    def _unpickled(self, pickled: bytes) -> Any:
        shared = self.shared

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                found = super().find_class(module, name)
                return shared.__getitem__ if found is _shared else found

        return Unpickler(BytesIO(pickled)).load()


def _shared(id: int) -> object:
    """Stand in a pickle for the lookup of a shared object, which only its `Workers` can do."""
    raise LookupError(id)


IN_THREADS = Workers()


def track_batches(
    results: Iterable[Result], batches: Sequence[Sized], stage: str, report: ProgressCallback
) -> Iterator[Result]:
    """Yield each batch's result, and report how many of their items are done."""
    done, total = 0, sum(map(len, batches))
    report(stage, done, total)
    for batch, result in zip(batches, results, strict=True):
        done += len(batch)
        report(stage, done, total)
        yield result


# In a worker: what it does with a task's number. It is inherited, as a closure cannot be pickled.
_task: Callable[[int], bytes]


def _start_worker(task: Callable[[int], bytes]) -> None:
    global _task
    _task = task
    gc.freeze()  # A collection would write to every inherited page, and so copy it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=_exit_with_parent, daemon=True).start()


def _run_task(number: int) -> bytes:
    return _task(number)


def _exit_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
