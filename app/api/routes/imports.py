"""Routes that preview a file, import it into a catalogue, and undo an import."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import File, Path, Request
from sqlalchemy import Connection
from typing_extensions import TypedDict

from app.api.dependencies import CatalogName, PageDep, ServicesDep, StartJob
from app.api.routing import make_router
from app.api.schemas.jobs import JobBody
from app.api.schemas.products import ProductBody, product_body
from app.api.schemas.uploads import ImportForm, PlanForm, TableUpload
from app.api.schemas.validation import validate_fields
from app.catalog import journal
from app.catalog.known_files import ImportPlan, plan_import
from app.jobs.files import named_copy
from app.options import MAX_SOURCES, UndoOptions
from app.storage.catalogs import find_catalog, job_subject, lock_catalog_by_name
from models.files.options import ReadOptions
from models.files.problems import RowProblem
from models.files.products import Preview, preview_file

router = make_router("/v1", tag="Catalogues")


class PreviewBody(TypedDict):
    """`columns` gives the headings of each field. `unsettled` says which must still be chosen."""

    header: list[str]
    rows: list[list[str]]
    columns: dict[str, list[str]]
    products: list[ProductBody]
    problems: list[RowProblem]
    warnings: list[RowProblem]
    unsettled: str | None


@router.post("/files/preview")
def preview_products(
    services: ServicesDep, form: Annotated[TableUpload, File()], request: Request
) -> PreviewBody:
    """The first rows of a file, the columns that an import would read, and the products made."""
    form = form.with_query(request.query_params)
    options = ReadOptions(**form.read_options(), limits=services.settings.file_limits)
    with named_copy(form.file.file, form.file.filename) as path:
        return _preview_body(preview_file(path, options))


def _preview_body(preview: Preview) -> PreviewBody:
    return {
        "header": preview.header,
        "rows": preview.rows,
        "columns": preview.columns,
        "products": list(map(product_body, preview.listings)),
        "problems": preview.problems,
        "warnings": preview.warnings,
        "unsettled": preview.error.detail if preview.error else None,
    }


class PlannedOptions(TypedDict):
    """The fields of the form that imports the file as it was previewed."""

    source: str | None
    id_prefix: str
    currency: str | None
    mode: Literal["merge", "replace"]
    column: list[str]
    sheet: str | None
    encoding: str | None
    delimiter: str | None


class PlanBody(PreviewBody):
    """`owners` are the sources that have the file's first products already, by id and name.

    `last_file` is the source's file whose columns are used again, except for the `lacking` ones.
    `sources` are the catalogue's, to choose another from.
    """

    options: PlannedOptions
    source_exists: bool
    sources: list[str]
    named_as_usual: bool
    owners: list[str | None]
    last_file: str | None
    lacking: dict[str, str]


@router.post("/catalogs/{catalog}/import/preview")
def preview_import(
    services: ServicesDep, catalog: CatalogName, form: Annotated[PlanForm, File()], request: Request
) -> PlanBody:
    """Recognise a file's source, and preview the file with the columns that it had last time."""
    form = form.with_query(request.query_params)
    with named_copy(form.file.file, form.file.filename) as path:
        return _plan_body(plan_import(services, catalog, path, form.read_options(), form.source))


def _plan_body(plan: ImportPlan) -> PlanBody:
    options: PlannedOptions = {
        "source": plan.source,
        "id_prefix": plan.id_prefix,
        "currency": plan.known.currency,
        "mode": plan.known.mode,
        "column": [f"{field}={heading}" for field, heading in plan.reading["columns"].items()],
        "sheet": plan.reading.get("sheet"),
        "encoding": plan.reading.get("encoding"),
        "delimiter": plan.reading.get("delimiter"),
    }
    return {
        **_preview_body(plan.preview),
        "options": options,
        "source_exists": plan.source in plan.stored_sources,
        "sources": plan.stored_sources[:MAX_SOURCES],
        "named_as_usual": plan.has_usual_name,
        "owners": plan.owners,
        "last_file": plan.known.name or None,
        "lacking": plan.lacking,
    }


class ImportBody(TypedDict):
    """`id` is that of its job. `kept` counts the products that its undo left alone.

    The deletion of a source has the `mode` `delete`, and an empty `file`.
    """

    id: str
    file: str
    source: str | None
    mode: Literal["merge", "replace", "delete"]
    added: int
    replaced: int
    unchanged: int
    removed: int
    created_at: datetime
    undoable_until: datetime
    undone_at: datetime | None
    kept: int | None


class ImportList(TypedDict):
    imports: list[ImportBody]
    next: str | None


@router.post("/catalogs/{catalog}/import", status_code=202)
def import_products(
    catalog: CatalogName, form: Annotated[ImportForm, File()], request: Request, start: StartJob
) -> JobBody:
    """Add a file's products, or update those with the same ids: all of them at once, or none."""
    parameters = {"catalog": catalog, **form.with_query(request.query_params).parameters()}
    return start("import", parameters, subject=job_subject(catalog), upload=form.file)


@router.get("/catalogs/{catalog}/imports")
def list_imports(services: ServicesDep, catalog: CatalogName, page: PageDep) -> ImportList:
    """List the imports that are recent enough to undo, newest first."""
    with services.database.read() as connection:
        current = find_catalog(connection, catalog)
        found = journal.list_imports(connection, current, page.limit + 1, page.after(int))
    shown, cursor = page.paginate(found, lambda record: record.revision)
    return {"imports": list(map(_import_body, shown)), "next": cursor}


def _import_body(record: journal.ImportRecord) -> ImportBody:
    summary = record.summary
    return {
        "id": record.id,
        "file": summary["file"],
        "source": summary["source"],
        "mode": summary["mode"],
        "added": summary["added"],
        "replaced": summary["replaced"],
        "unchanged": summary["unchanged"],
        "removed": summary["removed"],
        "created_at": record.created_at,
        "undoable_until": record.expires_at,
        "undone_at": record.undone_at,
        "kept": record.kept,
    }


@router.post("/catalogs/{catalog}/imports/{import_id}/undo", status_code=202)
def undo_import(
    catalog: CatalogName,
    import_id: Annotated[str, Path(description="The id of the import's job.")],
    request: Request,
    start: StartJob,
    options: UndoOptions | None = None,
) -> JobBody:
    """Restore the products that an import changed, with their clusters. Later writes are kept."""

    def hold(connection: Connection) -> None:
        journal.find_undoable(connection, lock_catalog_by_name(connection, catalog), import_id)

    # As with an import, a `dry_run` in the address must not be ignored.
    options = validate_fields(UndoOptions, **dict(options or {}) | dict(request.query_params))
    parameters = {"catalog": catalog, "import": import_id, "options": options.model_dump()}
    return start("undo", parameters, subject=job_subject(catalog), hold=hold)
