"""A listing as callers describe it, and a labelled pair of them."""

from typing import NamedTuple

MAX_NAME_LENGTH = 1000


class Product(NamedTuple):
    """Hashable, so that a batch reads each distinct product once."""

    name: str
    brand: str | None = None
    mpn: str | None = None
    gtins: tuple[str, ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()


class LabelledPair(NamedTuple):
    left: Product
    right: Product
    match: bool
