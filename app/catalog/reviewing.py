"""Put a catalogue's doubts to reviewers, and act on their answers.

Held offers are asked about first, and a label settles them in its own transaction. Each reviewer
claims the pairs that they are given, so that two do not answer the same ones.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from random import Random
from typing import NamedTuple

from sqlalchemy import Connection, select

from app.catalog.holding import HeldOffer, describe_placements, list_held, reopen_held, settle_held
from app.catalog.learning import count_label_for_learning
from app.inference import ConfiguredResolver, catalog_resolver
from app.jobs.tables import database_time
from app.options import CatalogOptions
from app.services import Services
from app.storage import labels
from app.storage.catalogs import Catalog, find_catalog, lock_catalog_by_name, read_catalog
from app.storage.labels import Answer, FeedbackLabel, ProductReference, review_claims
from app.storage.placements import find_placements
from models.errors import ConflictError
from models.product import LabelledPair
from models.resolution.intake import Outcome
from models.resolution.resolver import Resolver
from models.resolution.review import PairIds, Question, choose_pairs, pose_held, pose_questions
from models.store.database import take_lock

CLAIM_SECONDS = 600
_HELD_AT_ONCE = 100

AnsweredLabel = tuple[FeedbackLabel, list[Answer]]


class Statement(NamedTuple):
    """What a caller says of two products."""

    left: ProductReference
    right: ProductReference
    match: bool


class Draw(NamedTuple):
    """What to draw from the queue. `skipped` pairs are left out, and a `seed` repeats a draw."""

    limit: int
    seed: int | None = None
    explain: bool = False
    skipped: Collection[PairIds] = ()


def draw_questions(
    services: Services, name: str, draw: Draw, reviewer: str | None = None
) -> tuple[list[Question], ConfiguredResolver]:
    """Draw the questions that are most worth answering. Also return the resolver that scored them.

    A `reviewer` gets none of the pairs that others have claimed, and claims these in turn.
    """
    catalog = read_catalog(services.database, name)
    configured = catalog_resolver(services, catalog, CatalogOptions(explain=draw.explain), "peers")
    if reviewer is None:
        return _draw(services, catalog, configured, draw), configured
    with services.database.read() as connection:
        claimed = _claimed_by_others(connection, name, reviewer)
    while True:
        drawn = _draw(
            services, catalog, configured, draw._replace(skipped={*draw.skipped, *claimed})
        )
        # Scoring takes too long to hold a lock, so another reviewer may have been quicker.
        with services.database.write() as connection:
            take_lock(connection, f"review {name!a}")
            claimed |= _claimed_by_others(connection, name, reviewer)
            free = list(_without_repeats(drawn, claimed))
            if free or not drawn:
                _claim(connection, name, reviewer, free)
                return free, configured


def _draw(
    services: Services, catalog: Catalog, configured: ConfiguredResolver, draw: Draw
) -> list[Question]:
    retriever = services.indexes.retriever(catalog, metadata=True)
    resolver = configured.resolver.with_retriever(retriever, peers=True)
    with services.database.read() as connection:
        held = list(islice(_free_held_offers(connection, catalog, draw.skipped), draw.limit))
    offers = [(each.offer, [listing for listing, _ in each.candidates]) for each in held]
    questions = list(_without_repeats(pose_held(offers, retriever, resolver), draw.skipped))
    if room := draw.limit - len(questions):
        taken = {*draw.skipped, *(ids for each in questions for ids in each.pair_ids())}
        pairs = choose_pairs(retriever, _unexplained(resolver), room, Random(draw.seed), taken)
        questions += _without_repeats(pose_questions(pairs, retriever, resolver), taken)
    return questions


def _free_held_offers(
    connection: Connection, catalog: Catalog, taken: Iterable[PairIds]
) -> Iterator[HeldOffer]:
    """Yield the held offers, but for those that are taken with their likeliest candidate."""
    taken, after = set(taken), None
    while page := list_held(connection, catalog, _HELD_AT_ONCE, after):
        for held in page:
            if (ids := frozenset([held.offer.id, held.candidates[0].listing.id])) not in taken:
                taken.add(ids)  # Two held offers may be each other's candidate.
                yield held
        after = page[-1].key


def _unexplained(resolver: Resolver) -> Resolver:
    """Spare the sample its evidence, as few of its pairs are shown."""
    options = replace(resolver.classifier.options, explain=False)
    return replace(resolver, classifier=replace(resolver.classifier, options=options))


def _without_repeats(questions: Sequence[Question], taken: Iterable[PairIds]) -> Iterator[Question]:
    """Leave out the taken pairs, and any rival that is asked about in its own right."""
    taken = set(taken)
    asked = {question.pair_ids()[0] for question in questions}
    for question in questions:
        if free := question.without(taken | (asked - {question.pair_ids()[0]})):
            taken.update(free.pair_ids())
            yield free


def _claimed_by_others(connection: Connection, catalog: str, reviewer: str) -> set[PairIds]:
    claims = select(review_claims.c.pairs).where(
        review_claims.c.catalog == catalog,
        review_claims.c.author != reviewer,
        review_claims.c.expires_at > database_time(connection),
    )
    return {frozenset(ids) for pairs in connection.scalars(claims) for ids in pairs}


def _claim(connection: Connection, catalog: str, reviewer: str, questions: list[Question]) -> None:
    """Replace the reviewer's claim, and clear away the catalogue's that have lapsed."""
    has_lapsed = review_claims.c.expires_at <= database_time(connection)
    ended = review_claims.delete().where(has_lapsed | (review_claims.c.author == reviewer))
    connection.execute(ended.filter_by(catalog=catalog))
    claim = review_claims.insert().values(
        catalog=catalog,
        author=reviewer,
        pairs=[sorted(ids) for question in questions for ids in question.pair_ids()],
        expires_at=database_time(connection, CLAIM_SECONDS),
    )
    connection.execute(claim)


def record_feedback(
    services: Services,
    catalog: str | None,
    statement: Statement,
    author: str | None,
    *,
    overrule: bool,
) -> AnsweredLabel:
    """Store an author's answer, and return the pair's label with all of its answers."""
    with services.database.write() as connection:
        label = _record(services, connection, catalog, statement, author, overrule=overrule)
        return _with_answers(connection, [label])[0]


def answer_question(
    services: Services, name: str, offer: str, matches: Mapping[str, bool], author: str
) -> tuple[list[AnsweredLabel], Outcome | None]:
    """Label an offer with each candidate, all or none, and say where the offer then stands.

    Matches come first, so that the others cannot settle a held offer as a new product.
    """
    statements = [
        Statement(ProductReference(offer, None), ProductReference(id, None), matches[id])
        for id in sorted(matches, key=matches.__getitem__, reverse=True)
    ]
    with services.database.write() as connection:
        recorded = [
            _record(services, connection, name, each, author, overrule=False) for each in statements
        ]
        catalog = find_catalog(connection, name)
        [placed] = describe_placements(connection, catalog, [offer])
        was_placed = find_placements(connection, catalog, [placed.offer])
        return _with_answers(connection, recorded), placed.outcome if was_placed else None


def _record(
    services: Services,
    connection: Connection,
    catalog: str | None,
    statement: Statement,
    author: str | None,
    *,
    overrule: bool,
) -> FeedbackLabel:
    left, right, match = statement
    one, other, ids = labels.resolve_product_references(connection, catalog, left, right)
    pair = LabelledPair(one, other, match)
    labels.raise_feedback_revision(connection)  # Its lock keeps the label as it is read.
    old = labels.find_label_of_pair(connection, pair, catalog, ids)
    new = labels.record_label(connection, pair, catalog, ids, author=author, overrule=overrule)
    _follow_change(services, connection, old, new)
    return new


def withdraw_answers(
    services: Services, ids: Sequence[int], author: str | None
) -> list[AnsweredLabel]:
    """Take back an author's own answers, all or none, and return the labels that others leave.

    An answer that is gone already is passed over.
    """
    with services.database.write() as connection:
        _lock(connection, labels.find_labels_of_answers(connection, ids))
        left = []
        for id in sorted(ids, reverse=True):
            for old in labels.find_labels_of_answers(connection, [id]):
                answers = labels.find_answers(connection, [old])[old.id]
                if any(each.id == id and each.author != author for each in answers):
                    raise ConflictError(
                        f"Answer {id} is someone else's. Give your own answer to its pair instead.",
                        code="not_own_answer",
                    )
                new = labels.withdraw_answer(connection, old, id)
                _follow_change(services, connection, old, new)
                left += [new] if new else []
        return _with_answers(connection, left)


def _with_answers(connection: Connection, found: Sequence[FeedbackLabel]) -> list[AnsweredLabel]:
    answers = labels.find_answers(connection, found)
    return [(label, answers[label.id]) for label in found]


def withdraw_label(services: Services, label_id: int) -> None:
    """Delete a label, whoever has answered it."""
    with services.database.write() as connection:
        label = labels.find_label(connection, label_id)
        _lock(connection, [label])
        labels.delete_label(connection, label_id)
        _follow_change(services, connection, label, None)


def _lock(connection: Connection, changing: Iterable[FeedbackLabel]) -> None:
    """Lock the labels' catalogues and then the revision, in the order that every writer does."""
    for name in sorted({label.catalog for label in changing if label.catalog is not None}):
        lock_catalog_by_name(connection, name)
    labels.raise_feedback_revision(connection)


def _follow_change(
    services: Services, connection: Connection, old: FeedbackLabel | None, new: FeedbackLabel | None
) -> None:
    """Bring a locked catalogue's held offers and its learning into line with a pair's new label."""
    if not (label := new or old) or label.catalog is None:
        return
    if old and old != new:
        reopen_held(services, connection, find_catalog(connection, label.catalog), old)
    if new:  # Even an old label settles an offer that has been held again since.
        settle_held(services, connection, find_catalog(connection, label.catalog), new)
    if new and old != new:
        count_label_for_learning(connection, find_catalog(connection, label.catalog))
