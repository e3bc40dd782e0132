"""Routes for a catalogue's glossary."""

from app.api.routing import make_router

router = make_router("/v1/catalogs/{catalog}/glossary", tag="Catalogues")
