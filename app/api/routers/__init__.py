"""Every router, in the order of /docs."""

from app.api.routers import health, matching, models, vectors

ROUTERS = [
    matching.router,
    vectors.router,
    models.router,
    health.router,
]
