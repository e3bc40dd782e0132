"""Routes that follow and cancel background jobs, and collect their results."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse

from app.api.access import require_admin
from app.api.dependencies import PageDep, PrefixDep, ServicesDep
from app.api.downloads import FORMAT_HELP, XLSX_TYPE, TableFormat, download_table
from app.api.routing import (
    STORED_FILE_TYPES,
    download_stored,
    file_route_options,
    json_response,
    make_router,
)
from app.api.schemas.jobs import JobBody, JobList, job_body
from app.catalog.job_files import read_result
from app.catalog.settling import settled_cells, with_settled
from app.jobs import queue
from app.jobs.files import find_file
from app.jobs.kinds import JOB_KINDS
from models.errors import ConflictError, InvalidInputError
from models.resolution.rendering import render_report
from models.resolution.report import RunReport

router = make_router("/v1/jobs", tag="Jobs")


@router.get("")
def list_jobs(
    services: ServicesDep,
    prefix: PrefixDep,
    page: PageDep,
    state: queue.JobState | None = None,
    kind: str | None = None,
    subject: str | None = None,
) -> JobList:
    """List jobs, newest first. A `subject` is `catalog:NAME` or `model:NAME`."""
    with services.database.read() as connection:
        found = queue.list_jobs(
            connection, page.limit + 1, page.after(int), state=state, kind=kind, subject=subject
        )
    shown, cursor = page.paginate(found, lambda job: job.number)
    return {"jobs": [job_body(job, prefix) for job in shown], "next": cursor}


@router.get("/{job_id}")
def get_job(services: ServicesDep, prefix: PrefixDep, job_id: str) -> JobBody:
    """A job's state and progress, and at the end its result or error."""
    with services.database.read() as connection:
        return job_body(queue.find_job(connection, job_id), prefix)


@router.get("/{job_id}/result", **file_route_options(*STORED_FILE_TYPES, XLSX_TYPE))
def get_job_result(
    services: ServicesDep,
    job_id: str,
    format: Annotated[TableFormat | None, Query(description=FORMAT_HELP)] = None,
) -> Response:
    """The file that the job made, with any settled rows. If it made none, its `result` as JSON."""
    with services.database.read() as connection:
        job = queue.find_job(connection, job_id)
    if job.state != "succeeded":
        raise ConflictError(
            f"The job has no result, as its state is {job.state}. See /v1/jobs/{job.id}.",
            code="no_result",
        )
    database = services.database
    file = find_file(database, job.output_id) if job.output_id else None
    if format and not (file and file.name.endswith(".csv")):
        raise InvalidInputError("This job's result is no table. Leave out `format`.")
    if file is None:
        return json_response(job.result)
    settled = settled_cells(database, job.id)
    if format in (None, "csv") and not settled:
        return download_stored(database, file.id)
    table = with_settled(read_result(database, file.id), settled)
    stem = file.name.removesuffix(".csv")
    return download_table(stem, table.header, table.typed_rows(), format or "csv")


@router.get("/{job_id}/report")
@router.get("/{job_id}/report.json", include_in_schema=False)
def get_job_report(services: ServicesDep, job_id: str) -> RunReport:
    """What a link or dedupe job decided, how sure it is, and what the catalogue taught it."""
    with services.database.read() as connection:
        return queue.find_report(connection, job_id)


@router.get("/{job_id}/report.html", response_class=HTMLResponse)
def get_job_report_page(services: ServicesDep, job_id: str) -> Response:
    """A job's report as one HTML page, with a chart of precision and recall."""
    return HTMLResponse(render_report(get_job_report(services, job_id), ".html"))


@router.post("/{job_id}/cancel")
def cancel_job(services: ServicesDep, prefix: PrefixDep, job_id: str, request: Request) -> JobBody:
    """Stop a queued or running job. It changes nothing from this moment on."""
    kind = JOB_KINDS.get(get_job(services, prefix, job_id)["kind"])
    if kind and kind.admin_only:
        require_admin(request)
    with services.database.write() as connection:
        return job_body(queue.mark_job_cancelled(connection, job_id), prefix)
