"""Compare the prices within a cluster: their range, the outliers, and each source's position.

Prices are compared in one currency, and by the kilogram, litre or piece where packs differ.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from models.names.quantities import CONVERSION_TOLERANCE
from models.product import Listing
from models.resolution.unit_prices import NetQuantity, net_quantity

# Zero is how shops write that they have no price, and a ratio to next to nothing would overflow.
MIN_PRICE = 1e-9
# A half-price offer is common, so an outlier lies further than that from the typical price.
OUTLIER_RATIO = 2.5
# If unit prices spread this many times wider than the prices do, a size was misread: "0,250 ml".
MISREAD_RATIO = 3


class Offer(NamedTuple):
    """A listing with the `amount` that is compared: its price, or its price by the unit."""

    listing: Listing
    amount: float
    outlier: bool


class PriceGroup(NamedTuple):
    """The offers in one currency, cheapest first. There is a `unit` only if their packs differ."""

    currency: str | None
    unit: str | None
    offers: list[Offer]

    @property
    def median(self) -> float:
        return _median(self.offers)


class Position(NamedTuple):
    """An offer among the `others`: the cheapest offer of each other source, cheapest first."""

    offer: Offer
    unit: str | None
    others: Sequence[Offer]

    @property
    def median(self) -> float:
        return _median(self.others)

    @property
    def rank(self) -> int:
        """1 for the cheapest. Equal prices share a rank."""
        return 1 + bisect_left(self.others, self.offer.amount, key=lambda each: each.amount)

    @property
    def difference(self) -> float:
        return _rounded(self.offer.amount - self.median)

    @property
    def gap(self) -> float:
        """The difference as a share of the others' median."""
        return float(f"{self.difference / self.median:.6g}")


def price_groups(listings: Iterable[Listing]) -> list[PriceGroup]:
    """Group a cluster's prices by currency, the largest group first.

    A price without a currency is taken to be in that of the others, if they state only one.
    """
    priced = [listing for listing in listings if (listing.product.price or 0) >= MIN_PRICE]
    stated = {listing.product.currency for listing in priced} - {None}
    assumed = stated.pop() if len(stated) == 1 else None
    by_currency: dict[str | None, list[Listing]] = {}
    for listing in priced:
        by_currency.setdefault(listing.product.currency or assumed, []).append(listing)
    groups = [_group(currency, members) for currency, members in by_currency.items()]
    return sorted(groups, key=lambda each: (-len(each.offers), not each.currency, each.currency))


def price_positions(listings: Iterable[Listing]) -> dict[str, Position]:
    """Find the position of each listing that another source's price can be compared with."""
    return {
        position.offer.listing.id: position
        for group in price_groups(listings)
        for position in _positions(group)
    }


def _positions(group: PriceGroup) -> Iterator[Position]:
    by_source: dict[str | None, list[Offer]] = {}
    for offer in group.offers:
        by_source.setdefault(offer.listing.source, []).append(offer)
    cheapest = [offers[0] for offers in by_source.values()]
    for at, offers in enumerate(by_source.values()):
        if others := cheapest[:at] + cheapest[at + 1 :]:
            yield from (Position(offer, group.unit, others) for offer in offers)


def _group(currency: str | None, listings: Sequence[Listing]) -> PriceGroup:
    unit = _unit_of_differing_packs(listings) if len(listings) > 1 else None
    amounts = [(amount, each) for each in listings if (amount := _amount(each, unit))]
    amounts.sort(key=lambda pair: (pair[0], pair[1].id))
    flags = _outliers([amount for amount, _ in amounts])
    offers = [
        Offer(each, amount, flag) for (amount, each), flag in zip(amounts, flags, strict=True)
    ]
    return PriceGroup(currency, unit, offers)


def _unit_of_differing_packs(listings: Sequence[Listing]) -> str | None:
    """Name the unit to compare by, if the packs differ.

    Descriptions are less reliable, so they settle this only if fewer than two names give a size.
    """
    sizes = _known(net_quantity(each.product.identity()) for each in listings)
    if len(sizes) < 2:
        sizes = _known(net_quantity(each.product) for each in listings)
    if not sizes:
        return None
    [(unit, _)] = Counter(sorted(size.unit for size in sizes)).most_common(1)
    amounts = [size.amount for size in sizes if size.unit == unit]
    if math.isclose(min(amounts), max(amounts), rel_tol=CONVERSION_TOLERANCE):
        return None
    return None if _spread(listings, unit) > MISREAD_RATIO * _spread(listings, None) else unit


def _spread(listings: Sequence[Listing], unit: str | None) -> float:
    amounts = [amount for listing in listings if (amount := _amount(listing, unit))]
    return max(amounts) / min(amounts)


def _known(sizes: Iterable[NetQuantity | None]) -> list[NetQuantity]:
    return [size for size in sizes if size]


def _amount(listing: Listing, unit: str | None) -> float | None:
    """Give the amount to compare. Among differing packs, one of unknown size has none."""
    price = listing.product.price
    if unit is None or price is None:
        return price
    size = net_quantity(listing.product)
    return _rounded(price / size.amount) if size and size.unit == unit else None


def _outliers(amounts: Sequence[float]) -> list[bool]:
    """Flag the amounts far from the median. Of two that are far apart, either may be wrong."""
    logs = [math.log(amount) for amount in amounts]
    typical = logs[::-1] if len(logs) == 2 else [median(logs)] * len(logs)
    return [abs(a - b) > math.log(OUTLIER_RATIO) for a, b in zip(logs, typical, strict=True)]


def _median(offers: Sequence[Offer]) -> float:
    """Give the median of offers that are in order."""
    middle = len(offers) // 2
    return _rounded((offers[middle].amount + offers[~middle].amount) / 2)


def _rounded(amount: float) -> float:
    """Round to ten digits, which hides the error of binary arithmetic at any scale."""
    return float(f"{amount:.10g}")
