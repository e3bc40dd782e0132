"""Finding products while a person is still typing."""

import re

from app.reconcile.escapes import unescape
from models.listing import Listing
from models.names.text import fold
from models.product import Product
from models.search.shelf import Shelf

MAX_SUGGESTIONS = 100
COMPLETIONS = 8

_words = re.compile(r"\w+").findall


def suggest_listings(prefix: str, shelf: Shelf) -> list[Listing]:
    """First the product of this id, then names that hold all that was typed, then the nearest."""
    typed = _words(fold(prefix))
    completions = shelf.snapshot.completions(typed[-1], COMPLETIONS) if typed else []
    [near] = shelf.candidates([Product(" ".join([prefix, *completions]))], MAX_SUGGESTIONS)
    near.sort(key=lambda listing: _misses(typed, listing))
    by_id = shelf.fetch({prefix, unescape(prefix)}).values()
    return list({listing.id: listing for listing in [*by_id, *near]}.values())[:MAX_SUGGESTIONS]


def _misses(typed: list[str], listing: Listing) -> int:
    words = _words(fold(f"{listing.product.brand or ''} {listing.product.name}"))
    return sum(not any(word.startswith(start) for word in words) for start in typed)
