"""Put a catalogue's doubtful pairs to reviewers, and record their answers."""

from random import Random

from app.catalog.learning import count_label_for_learning
from app.inference import ConfiguredResolver, catalog_resolver
from app.options import CatalogOptions
from app.services import Services
from app.storage.catalogs import find_catalog, read_catalog
from app.storage.labels import (
    FeedbackLabel,
    ProductReference,
    record_label,
    resolve_product_references,
)
from models.product import LabelledPair
from models.resolution.review import ReviewCandidate, choose_pairs


def record_feedback(
    services: Services,
    catalog: str | None,
    left: ProductReference,
    right: ProductReference,
    *,
    match: bool,
) -> FeedbackLabel:
    """Store a label, and count it towards its catalogue's next learning job."""
    with services.database.write() as connection:
        first, second, ids = resolve_product_references(connection, catalog, left, right)
        label = record_label(connection, LabelledPair(first, second, match), catalog, ids)
        if catalog is not None:
            count_label_for_learning(connection, find_catalog(connection, catalog))
        return label


def draw_review_pairs(
    services: Services, name: str, limit: int, seed: int | None
) -> tuple[list[ReviewCandidate], ConfiguredResolver]:
    """Draw the pairs that are most worth labelling. Also return the resolver that scored them."""
    catalog = read_catalog(services.database, name)
    configured = catalog_resolver(services, catalog, CatalogOptions(), "peers")
    retriever = services.indexes.retriever(catalog, metadata=True)
    resolver = configured.resolver.with_retriever(retriever, peers=True)
    return choose_pairs(retriever, resolver, limit, Random(seed)), configured
