"""Which models are live."""

from typing_extensions import TypedDict

from app.api.dependencies import ServicesDep
from app.api.routing import make_router
from app.api.schemas.models import VersionBody, version_body
from models.store.versions import list_active

router = make_router("/v1", tag="Models")


class ActiveModels(TypedDict):
    models: list[VersionBody]


@router.get("/models")
def list_models(services: ServicesDep) -> ActiveModels:
    """The active version of each model."""
    with services.database.read() as connection:
        return {"models": [version_body(stored) for stored in list_active(connection)]}
