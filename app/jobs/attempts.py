"""Running one attempt at a job, and recording how it ended."""

import logging
import pkgutil

from app.full_disk import reporting_full_disk
from app.jobs.records import Job
from app.jobs.running import LeaseLostError, RunningJob
from app.services import Services
from models.errors import SameskuError

logger = logging.getLogger(__name__)

# Faults of the surroundings, which may be gone by the next attempt.
_PASSING = ("database_unavailable", "index_unavailable", "disk_full")


def attempt(services: Services, job: Job, handler: str) -> None:
    logger.info("Job %s (%s) starts attempt %d.", job.id, job.kind, job.attempts)
    try:
        outcome = _run(RunningJob(services, job), handler)
    except LeaseLostError:
        outcome = "was cancelled, or passed to another worker"
    logger.info("Job %s %s.", job.id, outcome)


def _run(job: RunningJob, handler: str) -> str:
    try:
        with reporting_full_disk():
            result = pkgutil.resolve_name(handler)(job)
        with job.transaction() as connection:
            job.succeed(connection, result)
    except LeaseLostError:
        raise
    except SameskuError as error:
        if error.code in _PASSING and job.attempt < job.services.settings.max_job_attempts:
            return f"will be retried when its lease lapses ({error.detail})"
        job.fail(error.code, error.detail)
        return f"failed ({error.code})"
    except BaseException:  # A panic in a Rust library is no Exception, and must not end the lane.
        logger.exception("Job %s raised an error.", job.id)
        job.fail("internal_error", "The job failed unexpectedly. The worker's log has the cause.")
        return "failed"
    return "succeeded"
