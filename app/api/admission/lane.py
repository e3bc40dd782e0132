"""A few requests work at once, a bounded number wait, and the rest are refused at once."""

import asyncio

from app.monitoring.metrics import Metrics
from models.errors import UnavailableError


class Lane:
    """Used from the event loop alone. `async with` it gives whether the request had to wait."""

    def __init__(
        self, name: str, slots: int, places: int, timeout: float, metrics: Metrics
    ) -> None:
        self._name = name
        self._slots = asyncio.Semaphore(slots)
        self._places = places
        self._timeout = timeout
        self._waiting = 0
        self._queued = metrics.queued.labels(name)
        self._shed = metrics.shed.labels(name)

    def check_room(self) -> None:
        if self._slots.locked() and self._waiting >= self._places:
            raise self._refusal("is full")

    async def __aenter__(self) -> bool:
        if must_wait := self._slots.locked():
            self.check_room()
            await self._wait()
        else:
            await self._slots.acquire()
        return must_wait

    async def __aexit__(self, *_: object) -> None:
        self._slots.release()

    async def _wait(self) -> None:
        self._add_waiting(1)
        try:
            async with asyncio.timeout(self._timeout):
                await self._slots.acquire()
        except TimeoutError:
            raise self._refusal(f"gave this request no turn in {self._timeout:g} s") from None
        finally:
            self._add_waiting(-1)

    def _add_waiting(self, count: int) -> None:
        self._waiting += count
        self._queued.set(self._waiting)

    def _refusal(self, cause: str) -> UnavailableError:
        self._shed.inc()
        return UnavailableError(
            f"The service is busy: its {self._name} queue {cause}. Nothing was done. "
            "Try again shortly, send less at once, or add workers.",
            code="overloaded",
        )
