"""Putting jobs into the queue, and ending them."""

import hashlib
import json
import uuid
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection

from app.jobs.files import StoredFile, discard_file, keep_file
from app.jobs.records import UNFINISHED, Job, Json, State, find_job, list_jobs
from app.jobs.tables import jobs
from models.errors import ConflictError
from models.store.database import take_lock
from models.store.schema import now


@dataclass(frozen=True, slots=True)
class JobRequest:
    """Jobs that share a `subject`, such as one catalogue, run one at a time and in order."""

    kind: str
    parameters: Json
    subject: str | None = None
    upload: StoredFile | None = None
    idempotency_key: str | None = None

    def fingerprint(self) -> str:
        content = [self.kind, self.parameters, self.subject, self.upload and self.upload.sha256]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def submit(connection: Connection, request: JobRequest) -> Job:
    """A request that repeats an idempotency key gives the job that the key first started."""
    upload_id = request.upload.id if request.upload else None
    if request.idempotency_key:
        take_lock(connection, f"idempotency {request.idempotency_key!a}")
    if earlier := earlier_job(connection, request):
        discard_file(connection, upload_id)
        return earlier
    keep_file(connection, upload_id)
    return find_job(connection, _insert(connection, request, upload_id))


def earlier_job(connection: Connection, request: JobRequest) -> Job | None:
    key = request.idempotency_key
    found = list_jobs(connection, 1, idempotency_key=key) if key else []
    if found and found[0].fingerprint != request.fingerprint():
        raise ConflictError(
            f"This Idempotency-Key started job {found[0].id} with a different request. "
            "Use a new key for a new request.",
            code="idempotency_key_reused",
        )
    return found[0] if found else None


def cancel(connection: Connection, job_id: str) -> Job:
    """Takes effect at once: with its lease gone, a running job can commit nothing more."""
    end_jobs(connection, jobs.c.id == job_id, "cancelled", lease=None)
    job = find_job(connection, job_id)
    if job.state != "cancelled":
        raise ConflictError(
            f"The job has already {job.state}, so it cannot be cancelled.", code="job_finished"
        )
    return job


def end_jobs(
    connection: Connection, chosen: ColumnElement[bool], state: State, **values: Any
) -> int:
    """End those of the chosen jobs that are unfinished, and say how many they were."""
    ending = jobs.update().where(chosen, jobs.c.state.in_(UNFINISHED))
    ending = ending.values(state=state, finished_at=now(), **values)
    uploads = connection.scalars(ending.returning(jobs.c.upload_id)).all()
    for upload_id in uploads:
        discard_file(connection, upload_id)
    return len(uploads)


def _insert(connection: Connection, request: JobRequest, upload_id: str | None) -> str:
    row = jobs.insert().values(
        id=uuid.uuid4().hex,
        kind=request.kind,
        subject=request.subject,
        state="queued",
        parameters=request.parameters,
        progress={},
        upload_id=upload_id,
        idempotency_key=request.idempotency_key or None,
        fingerprint=request.fingerprint(),
        attempts=0,
        created_at=now(),
    )
    return str(connection.execute(row.returning(jobs.c.id)).scalar_one())
