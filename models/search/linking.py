"""Choosing one catalogue product for each offer, or none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from models.listing import Listing
from models.matching.verdict import Decision
from models.search.batches import batched
from models.search.choosing import TIE_MARGIN, contenders, decide
from models.search.judge import PairJudge
from models.search.ranking import Hit, rank
from models.search.shelf import Shelf
from models.search.snapshot import EVERYTHING, Scope

OFFERS_AT_ONCE = 200
COLUMNS = ("id", "name", "match_id", "match_name", "score", "decision")


class Link(NamedTuple):
    """`hit` is the product to accept, or for `review` the one to look at first."""

    offer: Listing
    hit: Hit | None
    decision: Decision

    def cells(self, explain: bool = False) -> list[str | None]:
        """The row under `link_columns`."""
        cells: dict[str, str] = {"id": self.offer.id, "name": self.offer.product.name}
        if self.hit:
            listing, verdict, _ = self.hit
            cells |= {"match_id": listing.id, "match_name": listing.product.name}
            cells |= {"score": f"{verdict.score:.4f}", "reason": verdict.reason}
            cells["evidence"] = "; ".join(each.detail for each in verdict.evidence or ())
        return list(map({**cells, "decision": self.decision}.get, link_columns(explain)))


def link_columns(explain: bool = False) -> tuple[str, ...]:
    return (*COLUMNS, "reason", "evidence") if explain else COLUMNS


Ranked = tuple[Listing, list[Hit]]


def link_offers(
    offers: Iterable[Listing],
    shelf: Shelf,
    judge: PairJudge,
    scope: Scope = EVERYTHING,
    *,
    one_to_one: bool = False,
    strict: bool = False,
) -> Iterator[Link]:
    """A link for each offer, in order. With `one_to_one`, no product is given to two offers."""
    ranked = _ranked(offers, shelf, judge, scope)
    return link_ranked(ranked, judge, one_to_one=one_to_one, strict=strict)


def link_ranked(
    ranked: Iterable[Ranked], judge: PairJudge, *, one_to_one: bool, strict: bool
) -> Iterator[Link]:
    for offer, hits in _share_out(list(ranked)) if one_to_one else ranked:
        yield Link(offer, next(iter(contenders(hits)), None), decide(hits, judge, strict=strict))


def _ranked(
    offers: Iterable[Listing], shelf: Shelf, judge: PairJudge, scope: Scope
) -> Iterator[Ranked]:
    for batch in batched(offers, OFFERS_AT_ONCE):
        searches = rank([offer.product for offer in batch], shelf, judge, scope=scope)
        yield from zip(batch, searches, strict=True)


def _share_out(ranked: Sequence[Ranked]) -> Iterator[Ranked]:
    """What each offer wins when the strongest claims go first, followed by its rivals."""
    claims = [(place, hit) for place, (_, hits) in enumerate(ranked) for hit in contenders(hits)]
    won: dict[int, Hit] = {}
    owners: dict[str, int] = {}
    for place, hit in sorted(claims, key=lambda claim: -claim[1].strength):
        if place not in won and hit.listing.id not in owners:
            won[place], owners[hit.listing.id] = hit, place
    rivals = _rivals(claims, won, owners)
    for place, (offer, hits) in enumerate(ranked):
        rejected = [hit for hit in hits if hit.verdict.decision == "no_match"]
        yield offer, [won[place], *rivals[place], *rejected] if place in won else []


def _rivals(
    claims: Iterable[tuple[int, Hit]], won: dict[int, Hit], owners: dict[str, int]
) -> dict[int, list[Hit]]:
    """For each offer, the lost claims that could have changed what it won.

    Those are its claims to products that are still free, and close contests with other offers.
    """
    rivals = defaultdict(list)
    for place, hit in claims:
        owner = owners.get(hit.listing.id)
        if owner is None:
            rivals[place].append(hit)
        elif owner != place:
            parties = [party for party in (place, owner) if party in won]
            if all(won[party].strength - hit.strength < TIE_MARGIN for party in parties):
                for party in parties:
                    rivals[party].append(hit)
    return rivals
