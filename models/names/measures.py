"""Making tokens of amounts: one alone, a pack such as `6 x 330 ml`, or `24 x 36 in`."""

from typing import Final

from models.names.lexicon import COUNT
from models.names.quantities import Quantity
from models.names.terms import Term, joined, opens_a_measure, terms_at
from models.names.tokens import Token

_ROLES: Final = {"count": "pack", "storage": "storage"}
_MOST_SINGLES: Final = 1 << 12
_SINGLES: Final[dict[str, Token]] = {}


def read_measures(pieces: list[Token]) -> list[Token]:
    """In place. A measure looks only at the pieces that follow it."""
    at = 0
    while at < len(pieces):
        if opens_a_measure(pieces, at) and (terms := terms_at(pieces, at)):
            tokens = _tokens(terms, pieces[at : terms[-1].end])
            pieces[at : terms[-1].end] = tokens
            at += len(tokens)
        else:
            at += 1
    return pieces


def measure_token(text: str, quantity: Quantity) -> Token:
    dimension = quantity.units[0].dimension if quantity.units else "number"
    role = _ROLES.get(dimension, "quantity")
    return Token(text, role, quantity.meaning, quantity)


def _tokens(terms: list[Term], pieces: list[Token]) -> list[Token]:
    if len(pieces) == 1:
        return pieces
    if len(terms) == 1:
        return [_single(terms[0])]
    head, last, text = terms[0], terms[-1], joined(pieces)
    multiplied = len(terms) == 2 and " - " not in text
    if multiplied and (multipack := _multipack(head, last) or _multipack(last, head)):
        return multipack
    stated = {term.units for term in terms if term.units}
    if len(stated) > 1:
        return [measure_token(term.text, Quantity((term.amount,), term.units)) for term in terms]
    dimensions = Quantity(tuple(term.amount for term in terms), next(iter(stated), ()))
    return [measure_token(text, dimensions)]


def _single(term: Term) -> Token:
    """A few amounts fill most names, and a token that is used again keeps its look-ups."""
    known = _SINGLES.get(term.text)
    stated = known.quantity if known else None
    if known and stated and stated.amounts[0] == term.amount and stated.units is term.units:
        return known
    if len(_SINGLES) >= _MOST_SINGLES:
        _SINGLES.clear()
    single = measure_token(term.text, Quantity((term.amount,), term.units))
    _SINGLES[term.text] = single = single if term.units else single.in_role("number")
    return single


def _multipack(count: Term, each: Term) -> list[Token] | None:
    countable = count.dimension in (None, "count") and count.amount.is_integer()
    if not countable or each.dimension not in ("mass", "volume", "dose", "storage", "count"):
        return None
    if each.dimension == "storage":
        # Memory is sold by its total: "16 GB (2 x 8 GB)".
        text = f"{count.text} x {each.text}"
        total = measure_token(text, Quantity((count.amount * each.amount,), each.units))
        return [total, Token(total.compact, "code")]
    pack = measure_token(f"{count.text} x", Quantity((count.amount,), COUNT))
    return [pack, measure_token(each.text, Quantity((each.amount,), each.units))]
