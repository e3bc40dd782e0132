"""The course of a training job, as its progress and its result show it."""

from typing import TYPE_CHECKING

from app.jobs.records import Json
from app.jobs.running import RunningJob

if TYPE_CHECKING:
    from training.loop import EpochReport


class EpochLog:
    """Pass it as `on_epoch`. A job that was cancelled notices here, and ends."""

    def __init__(self, job: RunningJob) -> None:
        self._job = job
        self.epochs: list[Json] = []

    def __call__(self, report: "EpochReport") -> None:
        figures = {"loss": float(report.loss), "valid_score": float(report.valid_score)}
        self.epochs.append(latest := {"epoch": report.epoch, **figures})
        self._job.report("training", report.epoch, report.epochs, **latest, epochs=self.epochs)
