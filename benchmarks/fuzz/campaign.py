"""One run of the fuzzer. It goes on after a fault, so that one run finds them all."""

import hashlib
import time
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol


class Target(Protocol):
    """`check` raises if the input shows a fault. `words` are spliced into inputs."""

    def check(self, data: bytes) -> None: ...

    def seeds(self) -> Iterable[bytes]: ...

    def words(self) -> Iterable[str]: ...


class Campaign:
    def __init__(self, target: Target, folder: Path) -> None:
        self._target = target
        self._folder = folder
        self._inputs = 0
        self._slowest = 0.0
        self.seconds = 0.0
        self._started: float | None = None
        self.faults: dict[str, Path] = {}

    def libfuzzer_arguments(self) -> list[str]:
        for seed in self._target.seeds():
            self._save("corpus", seed)
        return [f"-artifact_prefix={self._folder}/", str(self._folder / "corpus")]

    def try_input(self, data: bytes) -> None:
        before = time.process_time()
        self._started = self._started or before
        try:
            self._target.check(data)
        except Exception as error:
            self._note(error, data)
        after = time.process_time()
        self._inputs += 1
        self._slowest = max(self._slowest, after - before)
        self.seconds = after - self._started

    def summary(self) -> str:
        faults = [f"{fault}: {path}" for fault, path in self.faults.items()]
        totals = (
            f"{self._inputs:,} inputs in {self.seconds:.0f} s, the slowest {self._slowest:.2f} s. "
            f"Faults: {len(faults)}."
        )
        return "\n".join([*faults, totals])

    def _note(self, error: Exception, data: bytes) -> None:
        place = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
        if fault not in self.faults:
            self.faults[fault] = self._save("faults", data)
            self.faults[fault].with_suffix(".txt").write_text(
                traceback.format_exc(), errors="backslashreplace"
            )

    def _save(self, kind: str, data: bytes) -> Path:
        path = self._folder / kind / hashlib.sha1(data).hexdigest()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path
