"""Choosing one catalogue product for each offer, or none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from models.listing import Listing
from models.matching.verdict import Decision
from models.search.batches import batched
from models.search.judge import PairJudge
from models.search.ranking import Hit, rank
from models.search.shelf import Shelf
from models.search.snapshot import EVERYTHING, Scope

OFFERS_AT_ONCE = 200
# In log-odds. A runner-up that is also a match, and no further behind than this, makes a tie.
TIE_MARGIN = 0.5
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
) -> Iterator[Link]:
    """A link for each offer, in order. With `one_to_one`, no product is given to two offers."""
    ranked = _ranked(offers, shelf, judge, scope)
    if one_to_one:
        return _share_out(list(ranked))
    return (Link(offer, hits[0] if hits else None, decide(hits)) for offer, hits in ranked)


def plausible(hits: Iterable[Hit]) -> list[Hit]:
    return [hit for hit in hits if hit.verdict.decision != "no_match"]


def decide(hits: Sequence[Hit]) -> Decision:
    """On the first of these plausible hits, given its rivals."""
    if not hits:
        return "no_match"
    best, *rivals = hits
    tied = any(rival.strength > best.strength - TIE_MARGIN for rival in rivals)
    return "review" if tied else best.verdict.decision


def _ranked(
    offers: Iterable[Listing], shelf: Shelf, judge: PairJudge, scope: Scope
) -> Iterator[Ranked]:
    for batch in batched(offers, OFFERS_AT_ONCE):
        searches = rank([offer.product for offer in batch], shelf, judge, scope=scope)
        yield from zip(batch, map(plausible, searches), strict=True)


def _share_out(ranked: Sequence[Ranked]) -> Iterator[Link]:
    """The strongest claims go first. One that lost counts as a rival unless it found as good."""
    claims = [(place, hit) for place, (_, hits) in enumerate(ranked) for hit in hits]
    won: dict[int, Hit] = {}
    owners: dict[str, int] = {}
    for place, hit in sorted(claims, key=lambda claim: -claim[1].strength):
        if place not in won and hit.listing.id not in owners:
            won[place], owners[hit.listing.id] = hit, place
    rivals = _rivals(claims, won, owners)
    for place, (offer, _) in enumerate(ranked):
        hits = [won[place], *rivals[place]] if place in won else []
        yield Link(offer, won.get(place), decide(hits))


def _rivals(
    claims: Iterable[tuple[int, Hit]], won: dict[int, Hit], owners: dict[str, int]
) -> dict[int, list[Hit]]:
    """For each offer, the lost claims that could have changed what it won."""
    rivals = defaultdict(list)
    for place, hit in claims:
        owner = owners.get(hit.listing.id)
        parties = {party for party in (place, owner) if party is not None and party in won}
        if owner != place and all(won[p].strength < hit.strength + TIE_MARGIN for p in parties):
            for party in parties:
                rivals[party].append(hit)
    return rivals
