"""Every router, in the order of /docs."""

from app.api.routers import health, jobs, matching, models, vectors

ROUTERS = [
    matching.router,
    vectors.router,
    models.router,
    jobs.router,
    health.router,
]
