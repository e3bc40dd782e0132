"""Routes that compare one source's prices with the others'."""

from app.api.routing import make_router

router = make_router("/v1/catalogs/{catalog}/prices", tag="Catalogues")
