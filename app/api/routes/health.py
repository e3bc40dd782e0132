"""Routes for operators: probes for load balancers, a check of a key, and Prometheus metrics."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Query, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import Metric, generate_latest
from typing_extensions import TypedDict

from app.api.access import needs
from app.api.credentials import Access
from app.api.dependencies import ServicesDep
from app.api.monitoring import read_database_gauges
from app.api.routing import make_router
from app.inference import ModelReference, model_reference
from models.errors import SameskuError, UnavailableError

METRICS_MEDIA_TYPE = "text/plain; version=0.0.4"
DatabaseNeed = Annotated[
    Literal["required", "optional"],
    Query(description="With `optional`, it is enough that pairs can be matched from memory."),
]

router = make_router(tag="Health")


class Health(TypedDict):
    status: Literal["ok"]


class Readiness(Health):
    model: ModelReference


@router.get("/healthz")
@router.head("/healthz", include_in_schema=False)
@needs(Access.NONE)
async def check_health() -> Health:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/readyz")
@router.head("/readyz", include_in_schema=False)
@needs(Access.NONE)
def check_readiness(
    request: Request, services: ServicesDep, database: DatabaseNeed = "required"
) -> Readiness:
    """The database answers and the default matcher is loaded. Otherwise the status is 503."""
    if request.app.state.is_stopping:
        raise UnavailableError("The service is shutting down. Use another.", code="not_ready")
    try:
        if database == "required":
            services.database.check()
        loaded = services.models.get(services.settings.default_model)
    except SameskuError as error:
        raise UnavailableError(error.detail, code="not_ready") from error
    return {"status": "ok", "model": model_reference(loaded)}


class CallerAccess(TypedDict):
    access: Literal["none", "read", "write", "admin"]


@router.get("/v1/access")
@needs(Access.NONE)
async def check_access(request: Request) -> CallerAccess:
    """What the key or token that was sent allows: `none` if it is missing or not known here."""
    return {"access": request.scope["access"].name.lower()}


@dataclass
class _Scrape:
    """Metrics that are already collected, in the shape that `generate_latest` takes."""

    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(request: Request, services: ServicesDep) -> PlainTextResponse:
    """Latency, verdicts, queues, index lag and active versions, in Prometheus's text format."""
    scrape = _Scrape([*request.app.state.metrics.collect(), *read_database_gauges(services)])
    return PlainTextResponse(generate_latest(scrape), media_type=METRICS_MEDIA_TYPE)
