"""Chores that can wait, each done once however often it is asked for meanwhile."""

from collections.abc import Callable
from threading import Event, Lock, Thread


class Postponed:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._due: dict[str, Event] = {}
        self._working = Lock()
        self._closed = False

    def ask(self, key: str, chore: Callable[[], None], *, urgent: bool = False) -> None:
        new = Event()
        due = self._due.setdefault(key, new)
        if due is new:
            Thread(target=self._do, args=(key, chore), daemon=True).start()
        if urgent:
            due.set()

    def close(self) -> None:
        """Waits for the one under way, and drops the rest."""
        with self._working:
            self._closed = True
        for due in list(self._due.values()):
            due.set()

    def _do(self, key: str, chore: Callable[[], None]) -> None:
        try:
            self._due[key].wait(self._seconds)
            with self._working:
                if not self._closed:
                    chore()
        finally:
            del self._due[key]
