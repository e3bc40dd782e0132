"""What is known of a job, and how to look it up."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, select

from app.jobs.tables import jobs
from models.errors import NotFoundError

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Json = dict[str, Any]

UNFINISHED = ("queued", "running")


@dataclass(frozen=True, slots=True)
class Job:
    number: int
    id: str
    kind: str
    subject: str | None
    state: State
    parameters: Json
    progress: Json
    result: Json | None
    error: Json | None
    upload_id: str | None
    output_id: str | None
    idempotency_key: str | None
    fingerprint: str
    attempts: int
    lease: str | None
    lease_expires_at: datetime | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


def find_job(connection: Connection, job_id: str) -> Job:
    if row := connection.execute(select(jobs).filter_by(id=job_id)).mappings().first():
        return Job(**row)
    raise NotFoundError(
        f"There is no job {job_id[:80]!r}. Finished jobs are kept for SAMESKU_JOB_RETENTION_DAYS.",
        code="unknown_job",
    )


def list_jobs(
    connection: Connection, limit: int, before: int | None = None, **wanted: str | None
) -> list[Job]:
    """Newest first. `wanted` gives the values that columns must have."""
    query = select(jobs).filter_by(**{key: value for key, value in wanted.items() if value})
    if before is not None:
        query = query.where(jobs.c.number < before)
    rows = connection.execute(query.order_by(jobs.c.number.desc()).limit(limit)).mappings()
    return [Job(**row) for row in rows]
