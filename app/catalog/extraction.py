"""Extract the fields of names, with the brands that a catalogue or a table teaches."""

from collections.abc import Sequence
from functools import lru_cache

from sqlalchemy import func, select

from app.services import Services
from app.storage.catalogs import Catalog
from app.storage.model_cache import LoadedModel
from app.storage.tables import IS_CURRENT, in_catalog, products
from models.errors import InvalidInputError, NotFoundError
from models.product import Product
from models.store.database import Database
from models.tagger.extraction import NAMES_PER_BRAND, Extractor, Fields, learn_brands
from models.tagger.gazetteer import Gazetteer
from models.tagger.model import Tagger

TITLE_MODEL = "titles"
# Every brand's first name is read before any brand's second.
MAX_TEACHING_NAMES = 50_000
_CACHED_CATALOGS = 16


def extract_fields(
    services: Services,
    table: Sequence[Product],
    model: str = TITLE_MODEL,
    version: int | None = None,
) -> list[Fields]:
    """Extract the fields of each product's name. Those that have a brand teach it to the others."""
    extractor = make_extractor(services.models.get(model, version), learn_brands(table))
    return list(extractor.extract(table))


def default_extractor(services: Services) -> Extractor | None:
    """Give the active extractor, unless a user has deleted it or has another model of its name."""
    try:
        return make_extractor(services.models.get(TITLE_MODEL))
    except (NotFoundError, InvalidInputError):
        return None


def make_extractor(loaded: LoadedModel, own_brands: Gazetteer | None = None) -> Extractor:
    tagger = loaded.require(Tagger, "extract fields", f"a tagger of titles, such as {TITLE_MODEL}")
    return Extractor(tagger, own_brands)


def catalog_brands(database: Database, catalog: Catalog) -> Gazetteer:
    """Learn a catalogue's brands, once for each of its revisions."""
    return _learn_catalog(database, catalog.id, catalog.revision)


@lru_cache(_CACHED_CATALOGS)
def _learn_catalog(database: Database, catalog_id: int, revision: int) -> Gazetteer:
    turn = func.row_number().over(partition_by=products.c.brand, order_by=products.c.id)
    branded = (
        select(products.c.id, products.c.name, products.c.brand, turn.label("turn"))
        .where(IS_CURRENT, in_catalog(products, catalog_id), products.c.brand.is_not(None))
        .subquery()
    )
    query = select(branded.c.name, branded.c.brand).where(branded.c.turn <= NAMES_PER_BRAND)
    with database.read() as connection:
        rows = connection.execute(
            query.order_by(branded.c.turn, branded.c.id).limit(MAX_TEACHING_NAMES)
        ).all()
    return learn_brands(Product(name, brand) for name, brand in rows)
