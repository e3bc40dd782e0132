"""A job in answers."""

from datetime import datetime
from typing import Any

from typing_extensions import TypedDict

from app.jobs.queue import Job, JobState


class JobBody(TypedDict):
    """`result_url` is set once a job has succeeded with a file. `error` has `code` and `detail`."""

    id: str
    kind: str
    subject: str | None
    dry_run: bool
    state: JobState
    progress: dict[str, Any]
    result: dict[str, Any] | None
    result_url: str | None
    error: dict[str, Any] | None
    attempts: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobList(TypedDict):
    jobs: list[JobBody]
    next: str | None


def job_body(job: Job, prefix: str) -> JobBody:
    """Describe a job. `prefix` is the path under which a proxy serves the API."""
    return {
        "id": job.id,
        "kind": job.kind,
        "subject": job.subject,
        "dry_run": job.parameters.get("options", {}).get("dry_run", False),
        "state": job.state,
        "progress": job.progress,
        "result": job.result,
        "result_url": f"{prefix}/v1/jobs/{job.id}/result" if job.output_id else None,
        "error": job.error,
        "attempts": job.attempts,
        "created_at": job.created_at,
        "started_at": job.started_at,
        "finished_at": job.finished_at,
    }
