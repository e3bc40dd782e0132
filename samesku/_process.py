"""The private child process that does the matching, and the calls to it.

The service's code cannot be imported here, since its folders have names that a user's own project
often has. `app/local/bridge.py` is the other end, and describes the messages.
"""

import atexit
import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader, BufferedWriter
from threading import Lock
from typing import Any, cast

from samesku._location import INSTALL_FOLDER, SERVICE_FOLDER
from samesku.errors import UnavailableError

# Takes a stage's name, how much of it is done, and its total if known.
ProgressCallback = Callable[[str, int, int | None], object]
Json = dict[str, Any]

_RECORD_SEPARATOR = b"\x1e"
# The install's folder comes last, for when only the parent's `sys.path` has the dependencies.
_PROGRAM = (
    "import sys; sys.path = [sys.argv[1], *sys.path, sys.argv[2]]; "
    "from app.local.bridge import main; main()"
)


class _Child:
    """One process, and the settings that it was started with."""

    def __init__(self) -> None:
        self.settings = _settings()
        self.has_spoken = False
        # `-P` keeps the working directory off its path. In a session of its own it is spared the
        # Ctrl-C that is meant for other work.
        command = [sys.executable, "-P", "-c", _PROGRAM, str(SERVICE_FOLDER), str(INSTALL_FOLDER)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        self._requests = cast(BufferedWriter, self.process.stdin)
        self._answers = cast(BufferedReader, self.process.stdout)

    def ask(self, request: bytes, on_progress: ProgressCallback | None) -> Json | None:
        """Give the last message of the answer, or None if the process ended first."""
        self.has_spoken = False
        with suppress(OSError):  # It has ended, as reading will show.
            self._requests.write(request)
            self._requests.flush()
        for line in self._answers:
            if not (record := line.partition(_RECORD_SEPARATOR)[2]).endswith(b"\n"):
                continue
            self.has_spoken = True
            message: Json = json.loads(record)
            if "progress" not in message:
                return message
            if on_progress:
                on_progress(*message["progress"])
        return None

    def stop(self) -> int:
        """Kill the process, and give its status. It holds nothing that could be lost."""
        self.process.kill()
        self.disown()
        return self.process.wait()

    def disown(self) -> None:
        """Close the pipes beneath their buffers, whose locks another thread may hold."""
        self._requests.raw.close()
        self._answers.raw.close()
        self.process.poll()


def _settings() -> dict[str, str]:
    return {name: os.environ[name] for name in os.environ if name.upper().startswith("SAMESKU_")}


class Worker:
    """A child that is started when it is needed, and answers one call at a time."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._lock = Lock()
        self.is_in_a_run = False
        atexit.register(self._kill)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget)

    def ask(self, request: bytes, on_progress: ProgressCallback | None = None) -> Json:
        """Send a request. A run, as against a quick call, comes with an `on_progress`."""
        with self._lock:
            self.is_in_a_run = on_progress is not None
            try:
                return self._ask(request, on_progress)
            except BaseException:
                self._stop()  # After Ctrl-C, its late answer must not be taken for the next one.
                raise
            finally:
                self.is_in_a_run = False

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _ask(self, request: bytes, on_progress: ProgressCallback | None) -> Json:
        if self._child and self._child.settings != _settings():
            self._stop()
        is_new = self._child is None
        child = self._child = self._child or _Child()
        if answer := child.ask(request, on_progress):
            return answer
        status = self._stop()
        if not (is_new or child.has_spoken):  # It died while idle. No call writes, so ask again.
            return self._ask(request, on_progress)
        raise UnavailableError(
            f"Samesku's process ended with status {status}. It may have run out of memory, or its "
            "standard error has the cause. The next call starts another.",
            "process_ended",
        )

    def _stop(self) -> int | None:
        child, self._child = self._child, None
        return child.stop() if child else None

    def _kill(self) -> None:
        """End the child at exit, without waiting for a daemon thread that is calling it."""
        if child := self._child:
            child.process.kill()
            child.process.wait()

    def _forget(self) -> None:
        """Leave the child to the parent after a fork. Open pipes would keep it alive."""
        if self._child:
            self._child.disown()
        self._child, self._lock, self.is_in_a_run = None, Lock(), False


_main, _spare = Worker(), Worker()


def ask(request: bytes, on_progress: ProgressCallback | None = None) -> Json:
    """Ask the child, or a second one if a quick call would wait for another thread's run."""
    worker = _spare if on_progress is None and _main.is_in_a_run else _main
    return worker.ask(request, on_progress)


def close() -> None:
    """End Samesku's process now, to free its memory. A later call starts another."""
    _main.close()
    _spare.close()
