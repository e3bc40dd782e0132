"""Metrics for Prometheus."""

from dataclasses import dataclass

from fastapi import Request
from fastapi.responses import PlainTextResponse
from prometheus_client import Metric, generate_latest

from app.api.dependencies import ServicesDep
from app.api.routing import make_router
from app.monitoring.state import read_state

router = make_router(tag="Health")
MEDIA_TYPE = "text/plain; version=0.0.4"


@dataclass
class _Scrape:
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(request: Request, services: ServicesDep) -> PlainTextResponse:
    """Latency, verdicts, queues, index lag and active versions, in Prometheus's text format."""
    scrape = _Scrape([*request.app.state.metrics.collect(), *read_state(services)])
    return PlainTextResponse(generate_latest(scrape), media_type=MEDIA_TYPE)
