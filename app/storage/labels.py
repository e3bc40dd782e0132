"""Feedback labels: their tables, recording and withdrawing them, and their export as CSV.

Every change works inside the caller's transaction.
"""

import hashlib
import io
import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, NoReturn

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    ForeignKey,
    Integer,
    Table,
    Text,
    select,
    true,
)

from app.storage.catalogs import find_catalog, lock_catalog
from app.storage.products import find_products
from models.errors import InvalidInputError, NotFoundError
from models.files.writing import CsvWriter
from models.product import LabelledPair, Product, decode_product, encode_product
from models.resolution.pairs import NO_IDS, Ids
from models.store.tables import UtcDateTime, metadata, now

# A label's `id` is the revision that added it, so none is given out twice.
# `pair_key` is the same for either order of the products, so a pair has one label in each scope.
feedback_labels = Table(
    "feedback_labels",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("pair_key", Text, nullable=False, unique=True),
    Column("catalog", Text, index=True),
    Column("left", JSON, nullable=False),
    Column("right", JSON, nullable=False),
    Column("match", Boolean, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    # A side that has an id follows that product of the catalogue, through any change of its name.
    Column("left_id", Text),
    Column("right_id", Text),
    Column("search_text", Text),
)

# What each person said of a label's pair. At least one answer agrees with the label.
feedback_answers = Table(
    "feedback_answers",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column(
        "label_id",
        ForeignKey(feedback_labels.c.id, ondelete="CASCADE"),
        nullable=False,
        index=True,
    ),
    Column("author", Text),
    Column("match", Boolean, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
)

# The pairs of product ids that each reviewer was last given, which no other gets for a while.
review_claims = Table(
    "review_claims",
    metadata,
    Column("catalog", Text, primary_key=True),
    Column("author", Text, primary_key=True),
    Column("pairs", JSON, nullable=False),
    Column("expires_at", UtcDateTime, nullable=False),
)

# One row, raised by every change. It tells each process when its copy of the labels is stale.
feedback_revision = Table(
    "feedback_revision",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)

_LABELS = select(
    *feedback_labels.c[
        "id", "catalog", "left", "right", "match", "created_at", "left_id", "right_id"
    ]
)

_CSV_DETAILS = [
    f"{side}_{field}"
    for side in ("left", "right")
    for field in ("brand", "mpn", "gtin", "attributes")
]
_CSV_MAIN = ["id", "left", "right", "label", "catalog", "created_at"]
CSV_HEADER = [*_CSV_MAIN, *_CSV_DETAILS, "left_id", "right_id"]


@dataclass(frozen=True, slots=True)
class FeedbackLabel:
    """A stored statement that two products are, or are not, the same item.

    With a `catalog` it corrects answers there only, and may name its products by `ids`. `pair` has
    the products as they were when the label was given.
    """

    id: int
    catalog: str | None
    pair: LabelledPair
    created_at: datetime
    ids: Ids = NO_IDS


class ProductReference(NamedTuple):
    """A caller's reference to a product: by id, by description, or both.

    A bare string gives both: it is an `id` if the catalogue has that id, and otherwise a name.
    """

    id: str | None
    product: Product | None


def record_label(
    connection: Connection, pair: LabelledPair, catalog: str | None = None, ids: Ids = NO_IDS
) -> FeedbackLabel:
    """Store a label, and return it.

    A pair has one label in a scope: repeating it changes nothing, and the opposite replaces it.
    """
    revision = raise_feedback_revision(connection)
    key = pair_key(pair, catalog, ids)
    same_pair = feedback_labels.c.pair_key == key
    connection.execute(
        feedback_labels.delete().where(same_pair, feedback_labels.c.match != pair.match)
    )
    if not find_labels(connection, same_pair):
        row = {"id": revision, "pair_key": key, "catalog": catalog, "created_at": now()}
        row |= {"left_id": ids[0], "right_id": ids[1]}
        sides = {"left": encode_product(pair.left), "right": encode_product(pair.right)}
        connection.execute(feedback_labels.insert().values(**row, **sides, match=pair.match))
    return find_labels(connection, same_pair)[0]


def delete_label(connection: Connection, label_id: int) -> None:
    raise_feedback_revision(connection)
    if not connection.execute(feedback_labels.delete().filter_by(id=label_id)).rowcount:
        raise NotFoundError(
            f"There is no label {label_id}. See /v1/feedback.", code="unknown_label"
        )


def delete_catalog_labels(connection: Connection, catalog: str) -> None:
    raise_feedback_revision(connection)
    connection.execute(feedback_labels.delete().filter_by(catalog=catalog))


def list_labels(
    connection: Connection,
    catalog: str | None = None,
    after: int | None = None,
    limit: int | None = None,
) -> list[FeedbackLabel]:
    """List all labels, or those of one catalogue, oldest first."""
    condition = true() if catalog is None else feedback_labels.c.catalog == catalog
    return find_labels(connection, condition & (feedback_labels.c.id > (after or 0)), limit)


def find_labels(
    connection: Connection, condition: ColumnElement[bool], limit: int | None = None
) -> list[FeedbackLabel]:
    rows = connection.execute(_LABELS.where(condition).order_by(feedback_labels.c.id).limit(limit))
    return [
        FeedbackLabel(
            id,
            catalog,
            LabelledPair(decode_product(left), decode_product(right), match),
            when,
            (one, other),
        )
        for id, catalog, left, right, match, when, one, other in rows
    ]


def normalise_label_name(name: str) -> str:
    """Fold case and spacing, which do not make another name."""
    return " ".join(name.casefold().split())


def pair_key(pair: LabelledPair, catalog: str | None = None, ids: Ids = NO_IDS) -> str:
    """Hash a pair and its scope, alike for either order of the products. The hash is stored."""
    sides = sorted(
        json.dumps({"id": id} if id else side._replace(name=normalise_label_name(side.name)))
        for side, id in zip(map(encode_product, (pair.left, pair.right)), ids, strict=True)
    )
    return hashlib.sha256(json.dumps([catalog, *sides]).encode()).hexdigest()


def raise_feedback_revision(connection: Connection) -> int:
    """Raise the revision. Its row lock orders changes, so one revision means one set of labels."""
    raised = feedback_revision.update().values(revision=feedback_revision.c.revision + 1)
    return int(connection.execute(raised.returning(feedback_revision.c.revision)).scalar_one())


def resolve_product_references(
    connection: Connection, catalog: str | None, left: ProductReference, right: ProductReference
) -> tuple[Product, Product, Ids]:
    """Return the two products that are referred to, and the id of each that is stored."""
    stored: dict[str | None, Product] = {}
    if catalog is not None:
        # The lock keeps a label from outliving a catalogue that is being deleted.
        found = lock_catalog(connection, find_catalog(connection, catalog))
        listings = find_products(connection, found, [side.id for side in (left, right) if side.id])
        stored = {id: listing.product for id, listing in listings.items()}
    ids = left.id if left.id in stored else None, right.id if right.id in stored else None
    if ids[0] and ids[0] == ids[1]:
        raise InvalidInputError(f"Both sides are the product {ids[0]!r}. Name two products.")
    one, other = (stored.get(s.id) or s.product or _missing(s, catalog) for s in (left, right))
    return one, other, ids


def _missing(side: ProductReference, catalog: str | None) -> NoReturn:
    where = f"in the catalogue {catalog!r}" if catalog else "without a `catalog` to look in"
    raise NotFoundError(
        f"There is no product with the id {side.id!r} {where}.", code="unknown_product"
    )


def labels_to_csv(labels: Iterable[FeedbackLabel]) -> bytes:
    """Export labels as CSV, which can be uploaded as a dataset or given to `samesku train`."""
    text = io.StringIO(newline="")
    CsvWriter(text, CSV_HEADER).write_all(map(_csv_row, labels))
    return text.getvalue().encode()


def _csv_row(label: FeedbackLabel) -> list[object]:
    left, right, match = label.pair
    when = label.created_at.isoformat(timespec="seconds")
    main = [label.id, left.name, right.name, int(match), label.catalog, when]
    return [*main, *_csv_details(left), *_csv_details(right), *label.ids]


def _csv_details(product: Product) -> list[str | None]:
    attributes = (
        json.dumps(dict(product.attributes), ensure_ascii=False) if product.attributes else None
    )
    return [product.brand, product.mpn, ";".join(product.gtins), attributes]
