"""Putting back one missing word, whose position is not known."""

from dataclasses import dataclass

import numpy as np

from models.errors import InvalidInputError
from models.language.model import LanguageModel
from models.language.words import MARKERS, stream
from models.version import Floats, Integers

MOST_WORDS = 100
# Scoring every word in every gap would take minutes, so the field is narrowed twice.
_PROPOSALS = 600
_FINALISTS = 30


@dataclass(frozen=True, slots=True)
class Candidate:
    """`position` counts the words before the gap. `score` is that of the whole mended text."""

    position: int
    word: str
    text: str
    score: float


def impute(model: LanguageModel, text: str, k: int) -> list[Candidate]:
    rows = model.vocabulary.rows(model.vocabulary.words_of(text))
    if len(rows) > MOST_WORDS:
        raise InvalidInputError(
            f"The text has {len(rows)} words, and a gap can be sought in at most {MOST_WORDS}. "
            "Send one name or sentence.",
            code="too_long",
        )
    gaps, words = _proposals(model, rows)
    lines = np.array([[*rows[:g], w, *rows[g:]] for g, w in zip(gaps, words, strict=True)])
    finalists = np.argsort(-_promise(model, rows, lines, gaps))[: max(k, _FINALISTS)]
    # Doubling a word gives the same line from two gaps.
    finalists = finalists[np.unique(lines[finalists], axis=0, return_index=True)[1]]
    tokens = stream(lines[finalists])
    totals = model.total_fits(tokens)
    found = [
        (int(gaps[n]), model.vocabulary.words[words[n]], float(total))
        for n, total in zip(finalists, totals, strict=True)
    ]
    best = sorted(found, key=lambda each: -each[2])[:k]
    return [Candidate(gap, word, _mended(model, text, gap, word), s) for gap, word, s in best]


def _proposals(model: LanguageModel, rows: list[int]) -> tuple[Integers, Integers]:
    fits = model.gap_fits(rows)[:, len(MARKERS) :]
    each = min(_PROPOSALS // len(fits), fits.shape[1])
    words = np.argpartition(-fits, each - 1, axis=1)[:, :each] + len(MARKERS)
    return np.repeat(np.arange(len(fits)), each), words.ravel()


def _promise(model: LanguageModel, rows: list[int], lines: Integers, gaps: Integers) -> Floats:
    """What each word gains in its gap and in the place after it."""
    at = np.arange(len(lines)) * (len(rows) + 2) + gaps
    mended = model.fits(stream(lines), np.append(at, at + 1)).reshape(2, -1).sum(axis=0)
    gains: Floats = mended - model.fits(stream([rows]), np.arange(len(rows) + 1))[gaps]
    return gains


def _mended(model: LanguageModel, text: str, gap: int, word: str) -> str:
    """The text as the caller wrote it, except for a piece, such as "wi-fi", that holds the gap."""
    pieces = text.split()
    for number, piece in enumerate(pieces):
        words = model.vocabulary.tokenise(piece)
        if gap < len(words):
            parts = [*words[:gap], word, *words[gap:]] if gap else [word, piece]
            return " ".join([*pieces[:number], *parts, *pieces[number + 1 :]])
        gap -= len(words)
    return " ".join([*pieces, word])
