"""Feedback labels and the answers behind them: storing, finding and withdrawing them, and CSV.

A pair has one label, which decides it, and an answer from each person who has judged it. So a
second opinion never erases the first. Every change works inside the caller's transaction.
"""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple, NoReturn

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
    func,
    select,
)

from app.storage.catalogs import find_catalog, lock_catalog
from app.storage.products import find_products
from models.batches import batched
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

_IDS_AT_ONCE = 1000

_LABELS = select(
    *feedback_labels.c[
        "id", "catalog", "left", "right", "match", "created_at", "left_id", "right_id"
    ]
)

_IS_DISPUTED = (
    select(feedback_answers)
    .where(feedback_answers.c.label_id == feedback_labels.c.id)
    .where(feedback_answers.c.match != feedback_labels.c.match)
    .exists()
)

_CSV_DETAILS = [
    f"{side}_{field}"
    for side in ("left", "right")
    for field in ("brand", "mpn", "gtin", "attributes")
]
_CSV_MAIN = ["id", "left", "right", "label", "catalog", "created_at"]
CSV_HEADER = [*_CSV_MAIN, *_CSV_DETAILS, "left_id", "right_id", "by"]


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


class Answer(NamedTuple):
    """What one person said of a pair. All callers who give no name count as one."""

    id: int
    author: str | None
    match: bool
    created_at: datetime


class LabelFilter(NamedTuple):
    """Which labels to list. All the `words` must occur in the products' names or ids."""

    catalog: str | None = None
    words: str | None = None
    author: str | None = None
    match: bool | None = None
    disputed: bool | None = None

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        if self.catalog is not None:
            yield feedback_labels.c.catalog == self.catalog
        for word in (self.words or "").casefold().split():
            yield feedback_labels.c.search_text.contains(word, autoescape=True)
        if self.author is not None:
            answered = select(feedback_answers.c.label_id).filter_by(author=self.author)
            yield feedback_labels.c.id.in_(answered)
        if self.match is not None:
            yield feedback_labels.c.match == self.match
        if self.disputed is not None:
            yield _IS_DISPUTED if self.disputed else ~_IS_DISPUTED


class ProductReference(NamedTuple):
    """A caller's reference to a product: by id, by description, or both.

    A bare string gives both: it is an `id` if the catalogue has that id, and otherwise a name.
    """

    id: str | None
    product: Product | None


def record_label(
    connection: Connection,
    pair: LabelledPair,
    catalog: str | None = None,
    ids: Ids = NO_IDS,
    *,
    author: str | None = None,
    overrule: bool = True,
) -> FeedbackLabel:
    """Store an answer in place of its author's last, and return the pair's label in that scope.

    Repeating an answer changes nothing. The label follows the answer, unless that would go against
    someone else's and it may not `overrule` them.
    """
    revision = raise_feedback_revision(connection)
    label = find_label_of_pair(connection, pair, catalog, ids)
    earlier = find_answers(connection, [label])[label.id] if label else []
    answers = [each for each in earlier if each.author != author or each.match == pair.match]
    if all(each.author != author for each in answers):
        answers.append(Answer(revision, author, pair.match, now()))
    is_opposed = any(each.match != pair.match for each in answers)
    if label is None or (label.pair.match != pair.match and (overrule or not is_opposed)):
        label = _replace_label(connection, FeedbackLabel(revision, catalog, pair, now(), ids))
    _set_answers(connection, label, answers)
    return label


def withdraw_answer(
    connection: Connection, label: FeedbackLabel, answer_id: int
) -> FeedbackLabel | None:
    """Delete one of a label's answers, and return the label that the others leave, if any."""
    revision = raise_feedback_revision(connection)
    answers = [each for each in find_answers(connection, [label])[label.id] if each.id != answer_id]
    if not answers:
        connection.execute(feedback_labels.delete().filter_by(id=label.id))
        return None
    if all(each.match != label.pair.match for each in answers):
        opposite = label.pair._replace(match=not label.pair.match)
        label = _replace_label(
            connection, replace(label, id=revision, pair=opposite, created_at=now())
        )
    _set_answers(connection, label, answers)
    return label


def _replace_label(connection: Connection, label: FeedbackLabel) -> FeedbackLabel:
    """Store a label under its new id. No row is ever updated, as caches read only new ids."""
    left, right, match = label.pair
    key = pair_key(label.pair, label.catalog, label.ids)
    connection.execute(feedback_labels.delete().filter_by(pair_key=key))
    row = feedback_labels.insert().values(
        id=label.id,
        pair_key=key,
        catalog=label.catalog,
        left=encode_product(left),
        right=encode_product(right),
        match=match,
        created_at=label.created_at,
        left_id=label.ids[0],
        right_id=label.ids[1],
        search_text=" ".join(filter(None, [left.name, right.name, *label.ids])).casefold(),
    )
    connection.execute(row)
    return find_label(connection, label.id)


def _set_answers(connection: Connection, label: FeedbackLabel, answers: Sequence[Answer]) -> None:
    connection.execute(feedback_answers.delete().filter_by(label_id=label.id))
    rows = [{"label_id": label.id, **answer._asdict()} for answer in answers]
    connection.execute(feedback_answers.insert(), rows)


def delete_label(connection: Connection, label_id: int) -> None:
    """Delete a label with all its answers."""
    raise_feedback_revision(connection)
    find_label(connection, label_id)
    connection.execute(feedback_labels.delete().filter_by(id=label_id))


def delete_catalog_labels(connection: Connection, catalog: str) -> None:
    raise_feedback_revision(connection)
    connection.execute(feedback_labels.delete().filter_by(catalog=catalog))
    connection.execute(review_claims.delete().filter_by(catalog=catalog))


def list_labels(connection: Connection, catalog: str | None = None) -> list[FeedbackLabel]:
    """List all labels, or those of one catalogue, oldest first."""
    return search_labels(connection, LabelFilter(catalog))


def search_labels(
    connection: Connection,
    wanted: LabelFilter,
    after: int | None = None,
    limit: int | None = None,
    *,
    newest_first: bool = False,
) -> list[FeedbackLabel]:
    """List a page of labels, from the one that follows the id `after` in that order."""
    id = feedback_labels.c.id
    query = _LABELS.where(*wanted.conditions()).order_by(id.desc() if newest_first else id)
    if after is not None:
        query = query.where(id < after if newest_first else id > after)
    return list(map(_decode_label, connection.execute(query.limit(limit))))


def count_labels(connection: Connection, wanted: LabelFilter) -> int:
    counted = select(func.count()).select_from(feedback_labels).where(*wanted.conditions())
    return connection.execute(counted).scalar_one()


def find_labels(
    connection: Connection, condition: ColumnElement[bool], limit: int | None = None
) -> list[FeedbackLabel]:
    rows = connection.execute(_LABELS.where(condition).order_by(feedback_labels.c.id).limit(limit))
    return list(map(_decode_label, rows))


def _decode_label(row: Sequence[Any]) -> FeedbackLabel:
    id, catalog, left, right, match, when, one, other = row
    pair = LabelledPair(decode_product(left), decode_product(right), match)
    return FeedbackLabel(id, catalog, pair, when, (one, other))


def find_label(connection: Connection, label_id: int) -> FeedbackLabel:
    if found := find_labels(connection, feedback_labels.c.id == label_id):
        return found[0]
    raise NotFoundError(f"There is no label {label_id}. See /v1/feedback.", code="unknown_label")


def find_label_of_pair(
    connection: Connection, pair: LabelledPair, catalog: str | None, ids: Ids
) -> FeedbackLabel | None:
    found = find_labels(connection, feedback_labels.c.pair_key == pair_key(pair, catalog, ids))
    return found[0] if found else None


def find_labels_of_answers(
    connection: Connection, answer_ids: Sequence[int]
) -> list[FeedbackLabel]:
    answered = select(feedback_answers.c.label_id).where(feedback_answers.c.id.in_(answer_ids))
    return find_labels(connection, feedback_labels.c.id.in_(answered))


def find_answers(
    connection: Connection, labels: Iterable[FeedbackLabel]
) -> dict[int, list[Answer]]:
    """Give each label's answers, oldest first, by the label's id."""
    answers: dict[int, list[Answer]] = {label.id: [] for label in labels}
    query = select(feedback_answers.c.label_id, *feedback_answers.c[Answer._fields])
    for ids in batched(list(answers), _IDS_AT_ONCE):
        rows = query.where(feedback_answers.c.label_id.in_(ids)).order_by(feedback_answers.c.id)
        for label_id, *answer in connection.execute(rows):
            answers[label_id].append(Answer(*answer))
    return answers


def author_of(label: FeedbackLabel, answers: Iterable[Answer]) -> str | None:
    """Name the first person whose answer agrees with the label."""
    return next((a.author for a in answers if a.author and a.match == label.pair.match), None)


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


def labels_to_csv(labels: Iterable[FeedbackLabel], answers: Mapping[int, list[Answer]]) -> bytes:
    """Export labels as CSV, which can be uploaded as a dataset or given to `samesku train`."""
    text = io.StringIO(newline="")
    CsvWriter(text, CSV_HEADER).write_all(_csv_row(label, answers[label.id]) for label in labels)
    return text.getvalue().encode()


def _csv_row(label: FeedbackLabel, answers: list[Answer]) -> list[object]:
    left, right, match = label.pair
    when = label.created_at.isoformat(timespec="seconds")
    main = [label.id, left.name, right.name, int(match), label.catalog, when]
    return [*main, *_csv_details(left), *_csv_details(right), *label.ids, author_of(label, answers)]


def _csv_details(product: Product) -> list[str | None]:
    attributes = (
        json.dumps(dict(product.attributes), ensure_ascii=False) if product.attributes else None
    )
    return [product.brand, product.mpn, ";".join(product.gtins), attributes]
