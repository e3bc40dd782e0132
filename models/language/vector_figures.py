"""The two classic tests of word vectors: analogies, and agreement with people on similarity."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from models.errors import InvalidInputError
from models.files.problems import quoted
from models.vectors import WordVectors
from models.version import Floats, Integers

# As in word2vec's own test, questions and answers are kept to the commonest words.
ANALOGY_WORDS = 30_000
_QUESTIONS_AT_ONCE = 500
_RATED_PAIR = re.compile(r"([^\t,;]+)[\t,;]([^\t,;]+)[\t,;] *(-?\d+([.,]\d+)?(e[+-]?\d+)?)[\s,;]*")
_HEADER = re.compile(r"\D*(word ?[12]\D*){0,2}(score|rating|similarity|mean)\D*")


def holds_analogies(start: list[str]) -> bool:
    """Told from a file's first lines, as is `holds_ratings`."""
    lines = list(_uncommented(start))
    rows = [line for line in lines if not line.startswith(":")]
    return len(rows) < len(lines) and 2 * sum(len(row.split()) == 4 for row in rows) > len(rows)


def holds_ratings(start: list[str]) -> bool:
    rows = [line.casefold() for line in _uncommented(start)]
    return 2 * sum(bool(_RATED_PAIR.fullmatch(row)) for row in rows) > len(rows)


def analogy_figures(vectors: WordVectors, lines: Iterable[str]) -> dict[str, Any]:
    """A line is `: section`, or four words. A question with an unknown word is skipped."""
    rows = _rows(vectors, ANALOGY_WORDS)
    questions = [_question(line) for line in _uncommented(lines) if not line.startswith(":")]
    known = np.array([[rows[w] for w in q] for q in questions if rows.keys() >= set(q)])
    _check_enough(len(known), 1, "question")
    directions = vectors.directions[:ANALOGY_WORDS]
    parts = np.array_split(known, -(-len(known) // _QUESTIONS_AT_ONCE))
    right = sum(int(np.sum(_answers(directions, part) == part[:, 3])) for part in parts)
    counts = {"questions": len(known), "skipped": len(questions) - len(known)}
    return {"analogy_accuracy": round(right / len(known), 4), **counts}


def similarity_figures(vectors: WordVectors, lines: Iterable[str]) -> dict[str, Any]:
    """A line is two words and a rating. A pair with an unknown word is skipped."""
    rows, rated = _rows(vectors), list(_ratings(lines))
    known = [(rows[a], rows[b], rating) for a, b, rating in rated if a in rows and b in rows]
    _check_enough(len({rating for *_, rating in known}), 2, "differently rated pairs")
    first, second, ratings = map(np.array, zip(*known, strict=True))
    cosines = (vectors.directions[first] * vectors.directions[second]).sum(axis=1)
    spearman = float(np.nan_to_num(np.corrcoef(_ranks(cosines), _ranks(ratings))[0, 1]))
    return {"spearman": round(spearman, 4), "pairs": len(known), "skipped": len(rated) - len(known)}


def _rows(vectors: WordVectors, most: int | None = None) -> dict[str, int]:
    """Case is ignored, and the commonest spelling stands for the word."""
    return {w.casefold(): row for row, w in reversed(list(enumerate(vectors.table.words[:most])))}


def _answers(directions: Floats, questions: Integers) -> Integers:
    a, b, c = directions[questions[:, :3].T]
    cosines = (b - a + c) @ directions.T
    np.put_along_axis(cosines, questions[:, :3], -np.inf, axis=1)
    answers: Integers = cosines.argmax(axis=1)
    return answers


def _ranks(values: Floats) -> Floats:
    """Ties share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (counts.cumsum() - (counts - 1) / 2)[places]
    return ranks


def _question(line: str) -> list[str]:
    if len(words := line.casefold().split()) != 4:
        raise InvalidInputError(f"An analogy is four words, but a line reads {quoted(line)}.")
    return words


def _ratings(lines: Iterable[str]) -> Iterator[tuple[str, str, float]]:
    for number, line in enumerate(_uncommented(lines)):
        if found := _RATED_PAIR.fullmatch(line.casefold()):
            yield found[1].strip(), found[2].strip(), float(found[3].replace(",", "."))
        elif number or not _HEADER.fullmatch(line.casefold()):
            raise InvalidInputError(
                f"Expected two words and a rating between tabs or commas, not {quoted(line)}."
            )


def _uncommented(lines: Iterable[str]) -> Iterator[str]:
    plain = (line.replace('"', "") for line in lines)
    return (line for line in plain if line.strip(" \t,;") and not line.startswith("#"))


def _check_enough(found: int, needed: int, what: str) -> None:
    if found < needed:
        raise InvalidInputError(
            f"The model knows too few of these words: the test needs at least {needed} {what}.",
            code="unknown_word",
        )
