"""Run the batches of a long job on several cores, in threads or in forked processes.

Threads overlap only where NumPy or the index lets go of the interpreter's lock. Processes overlap
fully, and a forked one starts at once, with the models and the listings already in its memory. But
a fork is safe only in a program that does nothing else, so only a caller that knows so asks for it,
from its main thread.
"""

import gc
import os
import pickle
import signal
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from io import BytesIO
from multiprocessing import Pipe, get_context
from multiprocessing.connection import Connection
from queue import SimpleQueue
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
        # `ProcessPoolExecutor` hangs if a worker is killed while it writes to their common pipe.
        count, idle = min(self.processes, len(items)), SimpleQueue[Connection]()
        with ExitStack() as stack:
            with _deferring_ctrl_c():
                for _ in range(count):
                    idle.put(stack.enter_context(_forked(partial(self._outcome, work, items))))
            threads = ThreadPoolExecutor(count)
            stack.callback(threads.shutdown, wait=False, cancel_futures=True)
            yield map(self._result, threads.map(partial(_ask, idle), range(len(items))))

    def _outcome(self, work: Callable[[Item], object], items: Sequence[Item], at: int) -> bytes:
        try:
            return self._pickled((work(items[at]), None))
        except Exception as error:
            error.add_note(traceback.format_exc())
            return self._pickled((None, error))

    def _result(self, outcome: bytes) -> Any:
        result, error = self._unpickled(outcome)
        if error:
            raise error
        return result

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


@contextmanager
def _forked(task: Callable[[int], bytes]) -> Iterator[Connection]:
    """Fork a worker, which does the task for each number that is sent to it."""
    ours, theirs = Pipe()
    worker = get_context("fork").Process(target=_serve, args=(task, theirs, ours), daemon=True)
    with theirs:
        worker.start()
    try:
        yield ours
    finally:
        worker.kill()
        worker.join()


def _serve(task: Callable[[int], bytes], pipe: Connection, other_end: Connection) -> None:
    other_end.close()  # Or the pipe would outlive the parent, and so would this process.
    gc.freeze()  # A collection would write to every inherited page, and so copy it.
    with suppress(EOFError, OSError):
        while True:
            pipe.send_bytes(task(pipe.recv()))


def _ask(idle: SimpleQueue[Connection], number: int) -> bytes:
    pipe = idle.get()
    try:
        pipe.send(number)
        return pipe.recv_bytes()
    except (EOFError, OSError):
        raise UnavailableError(
            "A process of the run was killed, most likely for want of memory. Free some, or "
            "set SAMESKU_MAX_RUN_PROCESSES=1."
        ) from None
    finally:
        idle.put(pipe)


@contextmanager
def _deferring_ctrl_c() -> Iterator[None]:
    """Hold back Ctrl-C, which a fork's hooks would swallow. A process forked here ignores it."""
    pressed: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if pressed:
            signal.raise_signal(signal.SIGINT)
