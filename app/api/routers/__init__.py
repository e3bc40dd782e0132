"""Every router, in the order of /docs."""

from app.api.routers import (
    catalog_jobs,
    catalogs,
    clusters,
    datasets,
    feedback,
    health,
    jobs,
    language,
    matching,
    models,
    products,
    review,
    search,
    training,
    vectors,
    versions,
)

ROUTERS = [
    matching.router,
    vectors.router,
    language.router,
    models.router,
    feedback.router,
    review.router,
    catalogs.router,
    products.router,
    search.router,
    catalog_jobs.router,
    clusters.router,
    jobs.router,
    datasets.router,
    training.router,
    versions.router,
    health.router,
]
