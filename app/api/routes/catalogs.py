"""Routes for catalogues: their settings and their background jobs."""

from functools import partial
from typing import Annotated, NotRequired

from fastapi import File, Request, UploadFile
from pydantic import (
    ConfigDict,
    Field,
)
from typing_extensions import TypedDict

from app.api.dependencies import CatalogName, PageDep, ServicesDep, StartJob
from app.api.routing import make_router
from app.api.schemas.jobs import JobBody
from app.api.schemas.uploads import LinkForm
from app.catalog import browsing, operations
from app.catalog.contents import Contents, count_contents
from app.inference import catalog_resolver
from app.jobs.queue import Json
from app.options import MAX_SOURCES, CatalogOptions, DedupeOptions, Name, Precision, RequestModel
from app.services import Services
from app.storage import catalogs
from app.storage.catalogs import (
    Catalog,
    job_subject,
    lock_catalog_by_name,
    read_catalog,
)
from models.names.kinds import ConflictKind
from models.resolution.policy import DEFAULT_PRECISION

router = make_router("/v1/catalogs", tag="Catalogues")


class CatalogSettings(RequestModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"ignore": ["colour"]}]})

    model: Name | None = None
    """The matcher to ask when a request names none."""
    ignore: list[ConflictKind] = Field([], max_length=100, fail_fast=True)
    """The kinds of difference that do not count when a request lists none."""
    precision: Precision | None = None
    """The share of accepted matches that should be right, when a request gives none."""
    source_ranking: list[Name] = Field([], max_length=MAX_SOURCES, fail_fast=True)
    """The sources whose values a cluster's record prefers, the most trusted first."""


class DedupeSettings(TypedDict):
    """The options of the last full run, under which new products join their clusters."""

    one_per_source: bool
    ignore: list[ConflictKind] | None


class CatalogBody(TypedDict):
    """`revision` counts the writes. `products` is given only for a single catalogue."""

    name: str
    model: str | None
    ignore: list[ConflictKind]
    precision: float
    source_ranking: list[str]
    revision: int
    dedupe: DedupeSettings | None
    products: NotRequired[int]


class CatalogList(TypedDict):
    catalogs: list[CatalogBody]
    next: str | None


class SourceBody(TypedDict):
    """`name` is null for the products that have no source."""

    name: str | None
    products: int


class SourceList(TypedDict):
    sources: list[SourceBody]
    next: str | None


class SourceChoice(RequestModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"source": "acme"}]})

    source: Name | None
    """Null stands for the products that have no source."""


def _catalog_body(catalog: Catalog) -> CatalogBody:
    return {
        "name": catalog.name,
        "model": catalog.model,
        "ignore": catalog.ignore,
        "precision": catalog.precision or DEFAULT_PRECISION,
        "source_ranking": catalog.source_ranking,
        "revision": catalog.revision,
        "dedupe": _dedupe_settings(catalog.dedupe) if catalog.dedupe else None,
    }


def _dedupe_settings(options: Json) -> DedupeSettings:
    return {"one_per_source": options["one_per_source"], "ignore": options["ignore"]}


@router.get("")
def list_catalogs(services: ServicesDep, page: PageDep) -> CatalogList:
    """List the catalogues, in order of name."""
    with services.database.read() as connection:
        found = catalogs.list_catalogs(connection, page.limit + 1, page.after(str))
    shown, cursor = page.paginate(found, lambda each: each.name)
    return {"catalogs": list(map(_catalog_body, shown)), "next": cursor}


@router.get("/{catalog}")
def get_catalog(services: ServicesDep, catalog: CatalogName) -> CatalogBody:
    """Give a catalogue's settings, and how many products it holds."""
    found = read_catalog(services.database, catalog)
    return {**_catalog_body(found), "products": services.indexes.count(found)}


@router.get("/{catalog}/sources")
def list_sources(services: ServicesDep, catalog: CatalogName, page: PageDep) -> SourceList:
    """List the sources in order of name, each with its number of products."""
    counts, after = browsing.count_sources(services, catalog), page.after(str)
    names = sorted(name or "" for name in counts if after is None or (name or "") > after)
    shown, cursor = page.paginate(names, lambda name: name)
    return {
        "sources": [{"name": name or None, "products": counts[name or None]} for name in shown],
        "next": cursor,
    }


@router.post("/{catalog}/sources/delete", status_code=202)
def delete_source(catalog: CatalogName, request: SourceChoice, start: StartJob) -> JobBody:
    """Delete all of a source's products. This is listed and undone as an import is."""
    parameters = {"catalog": catalog, "source": request.source}
    hold = partial(lock_catalog_by_name, name=catalog)
    return start("delete_source", parameters, subject=job_subject(catalog), hold=hold)


@router.get("/{catalog}/contents")
def get_catalog_contents(services: ServicesDep, catalog: CatalogName) -> Contents:
    """Count all that a catalogue holds, and that deleting it would lose."""
    return count_contents(services, catalog)


@router.put("/{catalog}")
def put_catalog(
    services: ServicesDep, catalog: CatalogName, request: CatalogSettings
) -> CatalogBody:
    """Set all of a catalogue's defaults, and create it if need be."""
    return _catalog_body(operations.put_catalog(services, catalog, request.model_dump()))


@router.patch("/{catalog}")
def patch_catalog(
    services: ServicesDep, catalog: CatalogName, request: CatalogSettings
) -> CatalogBody:
    """Change only the defaults that are given."""
    changes = request.model_dump(exclude_unset=True)
    return _catalog_body(operations.patch_catalog(services, catalog, changes))


@router.delete("/{catalog}", status_code=204)
def delete_catalog(services: ServicesDep, catalog: CatalogName) -> None:
    """Delete a catalogue with its products, clusters and feedback. Its unfinished jobs fail."""
    operations.delete_catalog(services, catalog)


@router.post("/{catalog}/link", status_code=202)
def link_offers(
    catalog: CatalogName, form: Annotated[LinkForm, File()], request: Request, start: StartJob
) -> JobBody:
    """Find the best product for each offer in a file, or none. The result is a CSV file."""
    form = form.with_query(request.query_params)
    return _start_job(start, "link", catalog, form, form.parameters(), form.file)


@router.post("/{catalog}/dedupe", status_code=202)
def dedupe_catalog(
    catalog: CatalogName, start: StartJob, request: DedupeOptions | None = None
) -> JobBody:
    """Cluster the products that are one item. From then on, new products join their clusters."""
    options = request or DedupeOptions()
    return _start_job(start, "dedupe", catalog, options, {"options": options.model_dump()})


@router.post("/{catalog}/learn", status_code=202)
def learn_catalog(catalog: CatalogName, start: StartJob) -> JobBody:
    """Learn from the catalogue's products and labels now. Large changes do this by themselves."""
    return _start_job(start, "learn", catalog, CatalogOptions(), {})


def _start_job(
    start: StartJob,
    kind: str,
    catalog: str,
    options: CatalogOptions,
    parameters: Json,
    upload: UploadFile | None = None,
) -> JobBody:
    """Queue a job on a catalogue.

    The lock makes a deletion of the catalogue either refuse this job or find it queued.
    """
    return start(
        kind,
        {"catalog": catalog, **parameters},
        subject=job_subject(catalog),
        upload=upload,
        check=partial(_check_job, start.services, catalog, options),
        hold=partial(lock_catalog_by_name, name=catalog),
    )


def _check_job(services: Services, catalog: str, options: CatalogOptions) -> None:
    """Refuse an unknown catalogue or model now, and not in a job that fails later."""
    catalog_resolver(services, read_catalog(services.database, catalog), options)
