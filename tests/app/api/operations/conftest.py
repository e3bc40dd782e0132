from threading import Event, Semaphore

import pytest

from models.matching.matcher import Matcher


class Gate:
    """Holds up any judging that involves the name `Held`, and records the size of each batch."""

    def __init__(self):
        self.opened = Event()
        self.sizes = []
        self._arrivals = Semaphore(0)

    def wait_for(self, count):
        assert all(self._arrivals.acquire(timeout=30) for _ in range(count))

    def pass_through(self, pairs):
        names = [left.name for left, _ in pairs]
        self.sizes.append(len(names))
        if "Held" in names:
            self._arrivals.release()
            assert self.opened.wait(30)
        if "Poison" in names:
            raise ZeroDivisionError


@pytest.fixture
def gate(monkeypatch):
    gate, compare = Gate(), Matcher.compare

    def compare_after_the_gate(self, pairs, *options):
        gate.pass_through(pairs)
        return compare(self, pairs, *options)

    monkeypatch.setattr(Matcher, "compare", compare_after_the_gate)
    yield gate
    gate.opened.set()
