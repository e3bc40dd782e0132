"""Every router, in the order of /docs."""

from app.api.routers import health

ROUTERS = [
    health.router,
]
