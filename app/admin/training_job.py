"""The job that trains a model of any kind, puts it to the gate, and stores it."""

import pkgutil
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection

from app.admin.epoch_log import EpochLog
from app.admin.gate import Gate, Ruling
from app.admin.orders import TrainingOrder
from app.admin.trainers import TRAINERS, Candidate
from app.jobs.records import Json
from app.jobs.running import RunningJob
from app.services import Services
from models.errors import InvalidInputError
from models.kinds import load_model
from models.store.changes import lock_model, save_version
from models.store.versions import list_active


class Rival(NamedTuple):
    """The active version, with its scores."""

    version: int | None
    scores: Json | None = None
    can_serve: bool = False


def run(job: RunningJob) -> Json:
    """A kind that keeps a checkpoint resumes from it, if the next attempt has the same folder."""
    order, log = TrainingOrder(**job.parameters), EpochLog(job)
    job.report("reading data")
    candidate: Candidate = pkgutil.resolve_name(TRAINERS[order.kind].train)(job, order, log)
    job.services.settings.checkpoint(order.name).unlink(missing_ok=True)
    details = {**candidate.details, "epochs": log.epochs}
    return publish(job, order, candidate._replace(details=details))


def publish(job: RunningJob, order: TrainingOrder, candidate: Candidate) -> Json:
    """Store the version, switch to it if it should go live, and end the job, all in one commit."""
    scores = candidate.gate.scores(load_model(candidate.model))
    while True:
        rival = _score_rival(job.services, order.name, candidate.gate)
        with job.transaction() as connection:
            lock_model(connection, order.name)
            # Scoring takes too long to hold the lock, so someone may have switched meanwhile.
            if _active_version(connection, order.name) == rival.version:
                return job.succeed(connection, _save(connection, order, candidate, scores, rival))


def _score_rival(services: Services, name: str, gate: Gate) -> Rival:
    with services.database.read() as connection:
        version = _active_version(connection, name)
    if version is None:
        return Rival(None)
    try:
        return Rival(version, gate.scores(services.models.get(name, version).model), True)
    except InvalidInputError:
        return Rival(version)


def _active_version(connection: Connection, name: str) -> int | None:
    return next((each.version for each in list_active(connection) if each.name == name), None)


def _save(
    connection: Connection,
    order: TrainingOrder,
    candidate: Candidate,
    scores: Json | None,
    rival: Rival,
) -> Json:
    unopposed = Ruling(True, "The model has no active version that can be served.")
    ruling = candidate.gate.compare(scores, rival.scores) if rival.can_serve else unopposed
    activate = ruling.is_better if order.activate == "if-better" else order.activate == "always"
    opponent = rival.version and {"version": rival.version, **(rival.scores or {})}
    tested = {"held_out": scores, "compared_with": opponent}
    metrics = candidate.model.metrics | candidate.learnt_from | tested
    model = replace(candidate.model, metrics=metrics)
    stored = save_version(connection, order.name, model, activate=activate)
    return {
        "model": {"name": stored.name, "version": stored.version},
        "activated": activate,
        "gate": {
            "better": ruling.is_better,
            "reason": ruling.reason,
            "new": {"version": stored.version, **(scores or {})},
            "active": opponent,
        },
        **candidate.learnt_from,
        **candidate.details,
    }
