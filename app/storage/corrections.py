"""Corrections: labels and decisions, indexed so that they overrule the model, and their cache.

A pair that has no label costs one dictionary look-up.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from threading import Lock
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from app.storage.decisions import ClusterDecision, DecisionIndex
from app.storage.labels import (
    FeedbackLabel,
    feedback_labels,
    feedback_revision,
    find_labels,
    normalise_label_name,
)
from models.errors import UnavailableError
from models.matching.verdict import Evidence, Verdict
from models.product import Product
from models.resolution.pairs import NO_IDS, Ids
from models.store.database import Database

# Certainty has no finite log-odds. This outweighs any evidence of a model's.
DECISIVE_WEIGHT = 100.0
MAX_CATALOGS = 64

Ruling = FeedbackLabel | ClusterDecision

_REVISION = select(feedback_revision.c.revision)
_NO_DECISIONS = DecisionIndex()


class _Side(NamedTuple):
    """One side of a pair. With an `id` it is that stored product, whatever its name is now."""

    id: str | None
    product: Product

    def index_keys(self) -> list[str]:
        """Return the keys for its name and its id. No name holds a NUL, so the two cannot clash."""
        return [normalise_label_name(self.product.name), *([f"\0{self.id}"] if self.id else [])]


class _Entry(NamedTuple):
    """A label with its sides in one of the two orders."""

    one: _Side
    other: _Side
    label: FeedbackLabel


class Corrections:
    """An immutable index of labels, which implements the resolver's `LabelLookup` protocol.

    Of two `labels` that cover one pair, the earlier in the list decides. A catalogue's also has its
    `decisions`, and the feedback `revision` that it was read at.
    """

    def __init__(self, labels: Iterable[FeedbackLabel] = ()) -> None:
        self._entries: dict[str, dict[str, list[_Entry]]] = {}
        self._general: Corrections | None = None
        self.decisions, self.revision = _NO_DECISIONS, 0
        for label in labels:
            left, right = map(_Side, label.ids, label.pair[:2])
            for one, other in ((left, right), (right, left)):
                for key in one.index_keys():
                    for other_key in other.index_keys():
                        others = self._entries.setdefault(key, {})
                        others.setdefault(other_key, []).append(_Entry(one, other, label))

    def with_fallback(self, general: "Corrections") -> "Corrections":
        """Return a view in which these labels outrank the `general` ones. Neither is copied."""
        both = copy(self)
        both._general = general
        return both if self._entries else general

    def with_decisions(self, decisions: DecisionIndex, revision: int) -> "Corrections":
        both = copy(self)
        both.decisions, both.revision = decisions, revision
        return both

    def extended(self, labels: Iterable[FeedbackLabel]) -> "Corrections":
        """Return a copy with more labels, in order of rank. Requests may be using the original."""
        later = Corrections(sorted(labels, key=_rank))
        for key, others in later._entries.items():
            for other, entries in self._entries.get(key, {}).items():
                both = [*entries, *others.get(other, ())]
                others[other] = sorted(both, key=lambda entry: _rank(entry.label))
        later._entries = self._entries | later._entries
        return later

    def without(self, labels: Collection[FeedbackLabel]) -> "Corrections":
        """Return a copy without these labels, which must be among its own."""
        ids, rest = {label.id for label in labels}, Corrections()
        rest._entries = dict(self._entries)
        for key in Corrections(labels)._entries:
            for other, entries in rest._entries.pop(key).items():
                if kept := [entry for entry in entries if entry.label.id not in ids]:
                    rest._entries.setdefault(key, {})[other] = kept
        return rest

    def label_of(self, left: Product, right: Product, ids: Ids = NO_IDS) -> FeedbackLabel | None:
        """Find the label that decides a pair. `ids` are those of the sides that are stored."""
        if not self._entries:
            return None
        one, other = _Side(ids[0], left), _Side(ids[1], right)
        found = [
            next((entry.label for entry in entries if _applies(entry, one, other)), None)
            for key in one.index_keys()
            if key in self._entries
            for entries in map(self._entries[key].get, other.index_keys())
            if entries
        ]
        own = min(filter(None, found), key=_rank, default=None)
        return own or (self._general.label_of(left, right, ids) if self._general else None)

    def ruling(self, left: Product, right: Product, ids: Ids = NO_IDS) -> Ruling | None:
        """Find the label or decision that holds for a pair: of a catalogue's own, the later."""
        label = self.label_of(left, right, ids)
        decision = self.decisions.between(*ids) if self.decisions.by_id else None
        is_outranked = not decision or (label and label.catalog and label.id > decision.id)
        return label if is_outranked else decision

    def says(self, left: Product, right: Product, ids: Ids = NO_IDS) -> bool | None:
        """Say whether people have called the pair a match, or None if they have not spoken."""
        ruling = self.ruling(left, right, ids)
        return says_match(ruling) if ruling else None

    def mentions(self, product: Product, id: str | None = None) -> bool:
        """Say whether any label has this product's name or id, or any decision its id."""
        if (is_decided := self.decisions.binds(id)) or not self._entries:
            return is_decided
        is_own = any(key in self._entries for key in _Side(id, product).index_keys())
        return is_own or (self._general is not None and self._general.mentions(product))

    def binds(self, id: str) -> bool:
        """Say whether any label or decision names the stored product with this id."""
        return f"\0{id}" in self._entries or self.decisions.binds(id)

    def partners(self, product: Product) -> Iterator[Product]:
        """Yield the products without an id that are labelled as matching this one."""
        return (
            other.product for other in self._matching_sides(_Side(None, product)) if not other.id
        )

    def partner_ids(self, product: Product, id: str | None) -> Iterator[str]:
        """Yield the ids of the stored products that a label or a merge has joined this one to."""
        yield from (other.id for other in self._matching_sides(_Side(id, product)) if other.id)
        for other, merge in self.decisions.merged_with(id):
            if self.ruling(product, product, (id, other)) is merge:
                yield other

    def apply(
        self,
        pairs: Sequence[tuple[Product, Product]],
        verdicts: list[Verdict],
        ids: Sequence[Ids] = (),
    ) -> list[Verdict]:
        """Replace the verdict of each labelled pair with the label's or the decision's."""
        if not (self._entries or self.decisions.by_id):
            return verdicts
        return [
            _corrected(verdict, ruling) if (ruling := self.ruling(*pair, stored)) else verdict
            for pair, verdict, stored in zip(
                pairs, verdicts, ids or [NO_IDS] * len(pairs), strict=True
            )
        ]

    def _matching_sides(self, side: _Side) -> Iterator[_Side]:
        """Yield the sides that are labelled as matching this one, unless the label is outranked."""
        for layer in filter(None, (self, self._general)):
            for key in side.index_keys() if layer._entries else ():
                for entries in layer._entries.get(key, {}).values():
                    for _, other, label in entries:
                        ids = side.id, other.id
                        if (
                            label.pair.match
                            and self.ruling(side.product, other.product, ids) is label
                        ):
                            yield other


def says_match(ruling: Ruling) -> bool:
    return ruling.match if isinstance(ruling, ClusterDecision) else ruling.pair.match


def _rank(label: FeedbackLabel) -> tuple[bool, int]:
    """Sort a catalogue's own labels before general ones, and then newer before older."""
    return label.catalog is None, -label.id


def _applies(entry: _Entry, one: _Side, other: _Side) -> bool:
    """Say whether an entry that was found by name or id applies to this pair.

    An offer has no id, so it stands for a labelled product that it describes, unless the label's
    two products are identical.
    """
    are_twins = entry.one.product == entry.other.product
    for labelled, side in ((entry.one, one), (entry.other, other)):
        if labelled.id and side.id:
            if labelled.id != side.id:
                return False
        elif (labelled.id and are_twins) or not _covers(labelled.product, side.product):
            return False
    # A label that separates two products must not separate one of them from itself.
    by_ids = bool(entry.one.id and one.id and entry.other.id and other.id)
    return by_ids or are_twins or one.product.identity() != other.product.identity()


def _covers(labelled: Product, product: Product) -> bool:
    """Say whether a product of the same name is the labelled item.

    Extra identifiers leave it the same item, but other attributes make it a variant.
    """
    return (
        labelled.attributes == product.attributes
        and labelled.brand in (None, product.brand)
        and labelled.mpn in (None, product.mpn)
        and set(labelled.gtins).issubset(product.gtins)
    )


def _corrected(verdict: Verdict, ruling: Ruling) -> Verdict:
    evidence = None if verdict.evidence is None else (_evidence(ruling),)
    if says_match(ruling):
        return Verdict(1.0, "match", True, "feedback", (), evidence)
    return Verdict(0.0, "no_match", False, "feedback", verdict.conflicts, evidence)


def _evidence(ruling: Ruling) -> Evidence:
    sign, claim = (1, "the same item") if says_match(ruling) else (-1, "different items")
    kind = "Decision" if isinstance(ruling, ClusterDecision) else "Label"
    return Evidence(
        "feedback", sign * DECISIVE_WEIGHT, f"{kind} {ruling.id} says that these are {claim}."
    )


class _CachedLabels(NamedTuple):
    revision: int
    corrections: Corrections
    labels: dict[int, FeedbackLabel]  # By id, oldest first.
    decisions: DecisionIndex

    def over(self, general: "_CachedLabels") -> Corrections:
        both = self.corrections.with_fallback(general.corrections)
        return both.with_decisions(self.decisions, self.revision)


_NO_LABELS = _CachedLabels(-1, Corrections(), {}, _NO_DECISIONS)


class CorrectionCache:
    """The corrections that this process holds in memory, for each catalogue and in general.

    Every `get` checks the revision, so a label holds in all processes once it is acknowledged.
    During a database outage, the labels that were last read keep applying.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached: dict[str | None, _CachedLabels] = {}
        self._lock = Lock()

    def get(self, catalog: str | None = None) -> Corrections:
        """Return a catalogue's corrections over the general ones, of which all share one copy."""
        scopes = dict.fromkeys([None, catalog])
        try:
            revision = self._database.cached_read(_read_revision)
            general, *own = (self._current(scope, revision) for scope in scopes)
        except UnavailableError:
            if not scopes.keys() <= (last := self._cached.copy()).keys():
                raise
            general, *own = (last[scope] for scope in scopes)
        return own[0].over(general) if own else general.corrections

    def current(self, connection: Connection, catalog: str) -> Corrections:
        """Return what `get` would, as a transaction sees it. Nothing is kept, since it may fail."""
        revision = _read_revision(connection)
        general, own = (
            _updated(connection, scope, revision, self._cached.get(scope, _NO_LABELS))
            for scope in (None, catalog)
        )
        return own.over(general)

    def _current(self, catalog: str | None, revision: int) -> _CachedLabels:
        cached = self._cached.get(catalog)
        return (
            cached if cached and cached.revision == revision else self._refresh(catalog, revision)
        )

    def _refresh(self, catalog: str | None, revision: int) -> _CachedLabels:
        with self._lock:  # Requests that arrive together share one load.
            cached = self._cached.get(catalog, _NO_LABELS)
            if cached.revision != revision:
                with self._database.read() as connection:
                    cached = self._cached[catalog] = _updated(connection, catalog, revision, cached)
            if len(self._cached) > MAX_CATALOGS:
                del self._cached[next(filter(None, self._cached))]
            return cached


def _read_revision(connection: Connection) -> int:
    return int(connection.execute(_REVISION).scalar_one())


def _updated(
    connection: Connection, catalog: str | None, revision: int, cached: _CachedLabels
) -> _CachedLabels:
    """Update cached labels. Ids only rise, so it reads only new labels and missing ids."""
    if cached.revision == revision:
        return cached
    in_scope = feedback_labels.c.catalog == catalog
    is_new = feedback_labels.c.id > next(reversed(cached.labels), 0)
    gone = _withdrawn_ids(connection, in_scope & ~is_new, cached.labels)
    new = find_labels(connection, in_scope & is_new)
    _, corrections, labels, decisions = cached
    if gone or new:
        labels = labels | {label.id: label for label in new}
        if gone:
            corrections = corrections.without([labels.pop(id) for id in gone])
        corrections = corrections.extended(new)
    if catalog is not None:
        decisions = decisions.updated(connection, catalog, cached.revision)
    return _CachedLabels(revision, corrections, labels, decisions)


def _withdrawn_ids(
    connection: Connection, known: ColumnElement[bool], ids: Collection[int]
) -> set[int]:
    if connection.scalar(select(func.count()).where(known)) == len(ids):
        return set()
    return set(ids).difference(connection.scalars(select(feedback_labels.c.id).where(known)))
