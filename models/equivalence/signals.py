"""What the network is told about each token, beside its vector and its role.

A version stores the names that it was trained with. Changing what one measures would change
that version's verdicts, so a new meaning takes a new name.
"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

from models.equivalence.comparison import Comparison, number_texts
from models.matching.alignment import Side
from models.version import Flags, Floats, Integers

_NOT_DIGITS = re.compile(r"\D+")
_Value = TypeVar("_Value", bound=np.generic)

Signal = Callable[[Comparison], NDArray[Any]]
SIGNALS: dict[str, Signal] = {}


def signal(function: Signal) -> Signal:
    SIGNALS[function.__name__] = function
    return function


@signal
def shared(batch: Comparison) -> Flags:
    return batch.shared


@signal
def rarity(batch: Comparison) -> Floats:
    return batch.rarity


@signal
def length(batch: Comparison) -> Floats:
    return np.minimum(batch.length, 12) / 8


@signal
def lateness(batch: Comparison) -> Floats:
    """Names begin with what matters, and end with the shop's own words."""
    return np.where(batch.present, 1 - 0.8 ** np.arange(batch.present.shape[2]), 0.0)


@signal
def ends_the_name(batch: Comparison) -> Flags:
    return batch.present & ~_next(batch.present)


@signal
def follows_shared(batch: Comparison) -> Flags:
    return batch.present & _previous(batch.shared)


@signal
def precedes_shared(batch: Comparison) -> Flags:
    return batch.present & _next(batch.shared)


@signal
def follows_shared_model(batch: Comparison) -> Flags:
    """Where a tier or suffix stands: the "Pro" of "iPhone 13 Pro"."""
    return batch.present & _previous(batch.shared & batch.has_role("number", "code", "tier"))


@signal
def in_for_clause(batch: Comparison) -> Flags:
    return batch.flags(lambda side, _: _clause(side, "for"))


@signal
def in_with_clause(batch: Comparison) -> Flags:
    return batch.flags(lambda side, _: _clause(side, "with"))


@signal
def akin(batch: Comparison) -> Flags:
    """The other side has a broader or narrower word for it: "blue" for "navy"."""
    meanings, numbers = batch.meanings
    families = number_texts([meaning.partition("/")[0] for meaning in meanings])[1][numbers]
    others = np.where(batch.present, families, -1)[:, ::-1, None, :]
    found: Flags = (families[..., None] == others).any(axis=3)
    return batch.only & found


@signal
def inside_other_name(batch: Comparison) -> Flags:
    """Found in the other name once spaces and punctuation are gone, though not as whole words."""
    return batch.flags(
        lambda side, other: {
            token.meaning
            for token in side.only
            if token.compact in other.reading.compact and len(token.compact) > 2
        }
    )


@signal
def code_nearly_inside(batch: Comparison) -> Floats:
    codes = batch.only & batch.has_role("code", "mpn")
    pair, side, _ = np.nonzero(codes)
    others = [batch.sides[number].reading.compact for number in (2 * pair + 1 - side).tolist()]
    nearness = np.zeros(codes.shape, np.float32)
    spellings = batch.compacts[batch.word_numbers[codes]].tolist()
    nearness[codes] = cpdist(spellings, others, scorer=fuzz.partial_ratio).ravel() / 100
    return nearness**2


@signal
def resemblance(batch: Comparison) -> Floats:
    return batch.rivals.best(batch.rivals.similarity**2)


@signal
def common_start(batch: Comparison) -> Floats:
    return batch.rivals.best(batch.rivals.common_start / np.maximum(batch.rivals.length, 3))


@signal
def abbreviates(batch: Comparison) -> Floats:
    """Its letters stand in order in a word that starts the same: "wrlss" in "wireless"."""
    return batch.rivals.best(_is_abbreviation(batch))


@signal
def is_abbreviated(batch: Comparison) -> Floats:
    return batch.rivals.best(_is_abbreviation(batch)[::-1])


@signal
def one_slip_apart(batch: Comparison) -> Floats:
    return batch.rivals.best(_is_slip(batch))


@signal
def lookalike_is_common(batch: Comparison) -> Floats:
    """A slip seldom makes another common word: "mouse" and "mousse" are two things."""
    return batch.rivals.best(_is_slip(batch) * (1 - batch.rivals.other(batch.rarity)))


@signal
def same_digits(batch: Comparison) -> Floats:
    digits = [_digits(word) for word in batch.words]
    _, numbers = number_texts(digits)
    weight = batch.rivals.own(batch.per_word(np.minimum(list(map(len, digits)), 4) / 4))
    return batch.rivals.best(batch.rivals.same(numbers[batch.word_numbers]) * weight)


@signal
def rival_in_role(batch: Comparison) -> Floats:
    return batch.rivals.best(batch.rivals.same(batch.roles[1]))


@signal
def rival_after_same_word(batch: Comparison) -> Floats:
    return _rival_beside(batch, _previous)


@signal
def rival_before_same_word(batch: Comparison) -> Floats:
    return _rival_beside(batch, _next)


def _rival_beside(batch: Comparison, neighbour: Callable[[NDArray[Any]], Integers]) -> Floats:
    """Zero stands for the edge of the name, which is a place in common too."""
    neighbours = neighbour((batch.meanings[1] + 1) * batch.present)
    return batch.rivals.best(batch.rivals.same(neighbours))


def _is_abbreviation(batch: Comparison) -> Flags:
    rivals = batch.rivals
    contained: Flags = rivals.common_letters == rivals.length
    return contained & (rivals.common_start > 0) & (rivals.length > 1)


def _is_slip(batch: Comparison) -> Flags:
    return (batch.rivals.edits <= 2) & (batch.rivals.common_letters > 2)


def _clause(side: Side, cue: str) -> set[str]:
    clauses = side.reading.clauses
    return {meaning for meaning in clauses if clauses[meaning] == cue} if clauses else set()


def _digits(word: str) -> str:
    return "" if word.isalpha() else _NOT_DIGITS.sub("", word)


def _previous(slots: NDArray[_Value]) -> NDArray[_Value]:
    return np.concatenate([np.zeros_like(slots[..., :1]), slots[..., :-1]], axis=2)


def _next(slots: NDArray[_Value]) -> NDArray[_Value]:
    return np.concatenate([slots[..., 1:], np.zeros_like(slots[..., :1])], axis=2)
