"""Routes that list the live models, and activate, export, import and delete versions."""

from datetime import datetime
from io import BytesIO
from typing import Annotated, Any

from fastapi import File, Query, Request, Response
from pydantic import ConfigDict
from typing_extensions import TypedDict

from app.api.dependencies import PageDep, ServicesDep
from app.api.routing import ANY_FILE, download_response, file_route_options, make_router
from app.api.schemas.uploads import Upload
from app.jobs.files import chunks_of
from app.options import RequestModel, VersionNumber
from app.train import versions
from models.store import changes
from models.store.bundle import write_bundle
from models.store.versions import Origin, StoredVersion, list_active, list_versions, load_version

router = make_router("/v1", tag="Models")
admin_router = make_router("/v1/admin/models/{name}", tag="Administration")


class VersionBody(TypedDict):
    """`thresholds` is null for a model that is not a matcher."""

    name: str
    kind: str
    version: int
    active: bool
    origin: Origin
    created_at: datetime
    words: int
    dimensions: int
    thresholds: dict[str, float] | None
    metrics: dict[str, Any]


class ActiveModels(TypedDict):
    models: list[VersionBody]


class VersionList(TypedDict):
    versions: list[VersionBody]
    next: str | None


class ActivationRequest(RequestModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"version": 1}]})

    version: VersionNumber


class BundleUpload(Upload):
    activate: bool | None = None
    """By default, only if the model has no active version."""


def _version_body(stored: StoredVersion) -> VersionBody:
    return {
        "name": stored.name,
        "kind": stored.kind,
        "version": stored.version,
        "active": stored.active,
        "origin": stored.origin,
        "created_at": stored.created_at,
        "words": stored.words,
        "dimensions": stored.dimensions if stored.words else 0,
        "thresholds": stored.settings.get("thresholds"),
        "metrics": stored.metrics,
    }


@router.get("/models")
def list_models(services: ServicesDep) -> ActiveModels:
    """The active version of each model."""
    with services.database.read() as connection:
        return {"models": [_version_body(stored) for stored in list_active(connection)]}


@admin_router.get("/versions")
def list_model_versions(services: ServicesDep, name: str, page: PageDep) -> VersionList:
    """List a model's versions with their metrics, oldest first."""
    after = page.after(int) or 0
    with services.database.read() as connection:
        found = [each for each in list_versions(connection, name) if each.version > after]
    shown, cursor = page.paginate(found, lambda each: each.version)
    return {"versions": [_version_body(each) for each in shown], "next": cursor}


@admin_router.post("/activate")
def activate_version(services: ServicesDep, name: str, request: ActivationRequest) -> VersionBody:
    """Serve this version. Every process switches with its next request."""
    return _version_body(versions.load_and_activate(services, name, request.version))


@admin_router.post("/rollback")
def roll_back_model(
    services: ServicesDep,
    name: str,
    version: Annotated[
        int | None, Query(description="Refuse unless this version is the active one.")
    ] = None,
) -> VersionBody:
    """Serve the version that was active before this one. Call it again to go further back.

    Before the first version of a catalogue's own model comes the model that the catalogue had.
    """
    return _version_body(versions.roll_back_version(services, name, version))


@admin_router.delete("/versions/{version}", status_code=204)
def delete_version(services: ServicesDep, name: str, version: int) -> None:
    """Delete a version that is not active. Its number is never used again."""
    with services.database.write() as connection:
        changes.delete_version(connection, name, version)


@admin_router.get("/versions/{version}/export", **file_route_options(ANY_FILE))
def export_version(services: ServicesDep, name: str, version: int) -> Response:
    """The version as one bundle file, which any other installation can import."""
    with services.database.read() as connection:
        model = load_version(connection, name, version)
    write_bundle(model, bundle := BytesIO())
    return download_response(
        f"{name}-{version}.samesku", chunks_of(bundle), bundle.getbuffer().nbytes
    )


@admin_router.post("/import")
def import_version(
    services: ServicesDep, name: str, form: Annotated[BundleUpload, File()], request: Request
) -> VersionBody:
    """Add a bundle as the model's next version. A bundle holds numbers and JSON, and no code."""
    form = form.with_query(request.query_params)
    return _version_body(
        versions.import_bundle(services, form.file.file, name, activate=form.activate)
    )
