"""Saving a run after each epoch, so that the same command can take it up again."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from models.files.scratch_folders import remove_abandoned, scratch_folder
from models.store.bundle import read_bundle, write_bundle
from models.version import TrainedModel
from training.backend import Tensor, value_of


@dataclass
class Progress:
    """All that the loop itself remembers between epochs."""

    random: np.random.Generator
    best: TrainedModel
    best_loss: float = np.inf
    best_epoch: int = 0
    epoch: int = 0


@dataclass(frozen=True)
class Checkpoint:
    """`run` identifies the data and the settings. `variables` are the weights and the moments."""

    path: Path
    run: str
    variables: Sequence[Tensor]

    def save(self, progress: Progress) -> None:
        """Written aside and then moved, so that an interruption leaves the last one whole."""
        best = io.BytesIO()
        write_bundle(progress.best, best)
        counters = [progress.best_loss, progress.best_epoch, progress.epoch]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        remove_abandoned(self.path.parent)
        with scratch_folder(self.path.parent) as folder:
            draft = folder / "draft.npz"
            np.savez(
                draft,
                *map(value_of, self.variables),
                run=self.run,
                best=np.frombuffer(best.getvalue(), np.uint8),
                loop=json.dumps([progress.random.bit_generator.state, *counters]),
            )
            draft.replace(self.path)

    def restore(self) -> Progress | None:
        """None if there is nothing to resume: no file, a damaged one, or another run's."""
        saved = self._read()
        if str(saved.get("run")) != self.run:
            return None
        for number, variable in enumerate(self.variables):
            variable.set_value(saved[f"arr_{number}"])
        random = np.random.default_rng()
        random.bit_generator.state, *counters = json.loads(str(saved["loop"]))
        return Progress(random, read_bundle(io.BytesIO(saved["best"].tobytes())), *counters)

    def _read(self) -> dict[str, np.ndarray]:
        try:
            with self.path.open("rb") as file:
                return dict(np.load(file))
        except (FileNotFoundError, BadZipFile, EOFError, ValueError):
            return {}
