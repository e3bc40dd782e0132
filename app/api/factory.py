"""Build the application from its routes, middleware and per-process state."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app.api.access import install_access_control
from app.api.admission import RequestQueues
from app.api.monitoring import Metrics, RequestLogMiddleware
from app.api.openapi import describe_for_generators
from app.api.problems import describe_problems, install_error_handlers
from app.api.proxies import install_public_url
from app.api.routes import ROUTERS, health, matching, search
from app.api.routes.matching import MatchBatcher
from app.console.serving import serve_console
from app.inference import choose_matcher
from app.release import release_version
from app.services import Services, open_services
from app.settings import Settings, load_settings
from models.errors import SameskuError
from models.product import Product

logger = logging.getLogger(__name__)


def create_app(settings: Settings | None = None) -> FastAPI:
    app = FastAPIOffline(
        title="Samesku",
        summary="Tells whether two product listings are the same sellable item.",
        version=release_version(),
        lifespan=_lifespan,
        redoc_url=None,
        # Swagger UI would otherwise send the description's address to an online validator.
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
    )
    app.state.settings = settings or load_settings()
    app.state.is_stopping = False
    _add_routes(app)
    serve_console(app)
    install_error_handlers(app)
    describe_problems(app)
    install_access_control(app)
    install_public_url(app)
    describe_for_generators(app)
    _install_monitoring(app)
    return app


def _add_routes(app: FastAPI) -> None:
    """Add every router's routes.

    A request tries each route in turn, so the quickest ones go first, whatever the order of /docs.
    `include_router` would build every route again, and make each try several times as slow.
    """
    first = health.router, matching.router, search.router
    for router in sorted(ROUTERS, key=lambda router: all(router is not each for each in first)):
        app.router.routes.extend(router.routes)
    tags = dict.fromkeys(tag for router in ROUTERS for tag in router.tags)
    app.openapi_tags = [{"name": tag} for tag in tags]


def _install_monitoring(app: FastAPI) -> None:
    """Wrap the whole middleware stack in the request log.

    `add_middleware` would go inside the layer that turns a crash into a 500.
    """
    metrics = app.state.metrics = Metrics()
    build, access_log = app.build_middleware_stack, app.state.settings.access_log

    def build_observed() -> RequestLogMiddleware:
        return RequestLogMiddleware(build(), metrics, access_log=access_log)

    app.build_middleware_stack = build_observed  # type: ignore[method-assign]


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with open_services(app.state.settings) as services:
        _warm_up(services)
        app.state.services = replace(services, count_verdicts=app.state.metrics.count_verdicts)
        app.state.queues = RequestQueues(services.settings, app.state.metrics)
        app.state.match_batcher = MatchBatcher(app.state.services)
        yield


def _warm_up(services: Services) -> None:
    """Load the default matcher and the lexicons, so that the first request does not wait.

    The service starts even if this fails, so that an operator can activate another version.
    """
    try:
        choose_matcher(services).verdicts([(Product("Kettle 1.7 l"), Product("Black kettle"))])
    except SameskuError as error:
        logger.warning("Not ready. %s", error.detail)
