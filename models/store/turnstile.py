"""A semaphore that admits threads in the order of their arrival.

With Python's own, or a connection pool's, one that has just left can go straight in again.
"""

from collections import deque
from threading import Event, Lock


class Turnstile:
    def __init__(self, places: int) -> None:
        self._free = places
        self._waiting: deque[Event] = deque()
        self._lock = Lock()

    def __enter__(self) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            self._waiting.append(admitted := Event())
        admitted.wait()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            if self._waiting:
                self._waiting.popleft().set()
            else:
                self._free += 1
