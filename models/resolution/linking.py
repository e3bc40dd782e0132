"""Link each offer to one catalogue product or to none, and lay the links out as a table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from models.product import Listing
from models.resolution.policy import TIE_MARGIN, Hit, Resolution, contenders
from models.resolution.resolver import Resolver
from models.resolution.unit_prices import compare_prices

COLUMNS = ("id", "name", "match_id", "match_name", "score", "decision")
EXPLANATION_COLUMNS = ("reason", "evidence")
PRICE_COLUMNS = (
    "price",
    "match_price",
    "price_difference",
    "unit_price",
    "match_unit_price",
    "unit",
    "currency",
    "match_currency",
)
NUMBER_COLUMNS = frozenset({"score", *PRICE_COLUMNS} - {"unit", "currency", "match_currency"})

Ranked = tuple[Listing, Sequence[Hit]]


def link_ranked(
    ranked: Iterable[Ranked], resolver: Resolver, *, one_to_one: bool = False
) -> list[Resolution]:
    """Decide on each offer, in order. With `one_to_one`, no product is given to two offers."""
    if not one_to_one:
        return [resolver.decide(offer, hits) for offer, hits in ranked]
    assigned = _assign_one_to_one(list(ranked))
    return [_review_if_close(resolver.decide(*own), is_close) for own, is_close in assigned]


def _assign_one_to_one(ranked: Sequence[Ranked]) -> Iterator[tuple[Ranked, bool]]:
    """Assign products greedily, strongest claim first.

    Yields each offer with its hits, and whether the assignment was close. The hits are the product
    that it won, followed as rivals by those that nobody did.
    """
    claims = [(offer.id, hit) for offer, hits in ranked for hit in contenders(hits)]
    won: dict[str, Hit] = {}
    owners: dict[str, str] = {}
    # Rounding error must settle no tie. The sort is stable, so an offer's equal claims keep rank.
    for offer, hit in sorted(claims, key=lambda claim: (-round(claim[1].strength, 3), claim[0])):
        if offer not in won and hit.listing.id not in owners:
            won[offer], owners[hit.listing.id] = hit, offer
    free, close = defaultdict(list), set[str]()
    for offer, hit in claims:
        if (owner := owners.get(hit.listing.id)) is None:
            free[offer].append(hit)
        elif owner != offer:
            parties = [party for party in (offer, owner) if party in won]
            if all(won[party].strength - hit.strength < TIE_MARGIN for party in parties):
                close.update(parties)
    for listing, _ in ranked:
        hits = [won[listing.id], *free[listing.id]] if listing.id in won else []
        yield (listing, hits), listing.id in close


def _review_if_close(link: Resolution, is_close: bool) -> Resolution:
    return link._replace(decision="review") if is_close and link.best else link


class LinkTable(NamedTuple):
    """The columns and rows of a link's result, with explanations and prices if they are wanted."""

    explain: bool = False
    prices: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return COLUMNS + EXPLANATION_COLUMNS * self.explain + PRICE_COLUMNS * self.prices

    def row(self, link: Resolution) -> list[str | None]:
        offer, match = link.offer, link.best.listing if link.best else None
        cells = {"id": offer.id, "name": offer.product.name, "decision": link.decision}
        if match and link.best:
            verdict = link.best.verdict
            cells |= {"match_id": match.id, "match_name": match.product.name}
            cells |= {"score": f"{verdict.score:.4f}", "reason": verdict.reason}
            cells["evidence"] = " ".join(each.detail for each in verdict.evidence or ())
        if self.prices:
            cells |= compare_prices(
                offer.product, match and match.product, link.decision == "match"
            )
        return list(map(cells.get, self.columns))


def has_prices(listings: Iterable[Listing]) -> bool:
    return any(listing.product.price is not None for listing in listings)
