"""Once one caller has waited in vain for the database, the others are spared the wait."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock, Thread

from sqlalchemy import exc

# A quicker failure, such as a refused connection, is cheap. Trying again finds a return at once.
SLOW_SECONDS = 1


class Breaker:
    """While it is open, one thread repeats `probe` until that no longer has to wait."""

    def __init__(self, probe: Callable[[], object]) -> None:
        self._probe = probe
        self._is_open = Lock()
        self._stopped = False

    @contextmanager
    def guard(self) -> Iterator[None]:
        """For steps that a live database finishes at once."""
        if self._is_open.locked():
            raise exc.TimeoutError("it has stopped answering", code=None)
        started = time.monotonic()
        try:
            yield
        except exc.OperationalError:
            if _was_slow(started) and self._is_open.acquire(blocking=False):
                Thread(target=self._close_when_answered, daemon=True).start()
            raise

    def stop(self) -> None:
        self._stopped = True

    def _close_when_answered(self) -> None:
        try:
            while not self._stopped and self._is_silent():
                pass
        finally:
            self._is_open.release()

    def _is_silent(self) -> bool:
        started = time.monotonic()
        try:
            self._probe()
        except exc.SQLAlchemyError:
            return _was_slow(started)
        return False


def _was_slow(started: float) -> bool:
    return time.monotonic() - started > SLOW_SECONDS
