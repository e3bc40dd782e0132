"""The tasks that a tagger can have, and tagged sentences to learn them from."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

POS, CHUNKS, ENTITIES, ROLES = "pos", "chunks", "entities", "roles"
# Learnt from the files of `roles`, to find the predicates when a caller gives none.
PREDICATES = "predicates"
PREDICATE_LABEL = "V"
OUTSIDE = "O"


class Sentence(NamedTuple):
    """For `roles`, a sentence comes once for each `predicate`, which is a token's position."""

    tokens: tuple[str, ...]
    tags: tuple[str, ...]
    predicate: int = 0


Sentences = dict[str, list[Sentence]]


def by_task(tagged: Iterable[tuple[str, Sentence]]) -> Sentences:
    tasks: Sentences = {}
    for task, sentence in tagged:
        tasks.setdefault(task, []).append(sentence)
    return tasks


def predicate_sentences(roles: Iterable[Sentence]) -> list[Sentence]:
    """Each sentence once, with all its predicates marked."""
    found: dict[tuple[str, ...], list[str]] = {}
    for tokens, _, predicate in roles:
        found.setdefault(tokens, [OUTSIDE] * len(tokens))[predicate] = f"B-{PREDICATE_LABEL}"
    return [Sentence(tokens, tuple(tags)) for tokens, tags in found.items()]


def hold_out(
    tasks: Mapping[str, Sequence[Sentence]], purpose: str, fewest: int
) -> tuple[Sentences, Sentences]:
    """The rest, and a tenth or so of each task that can spare `fewest`.

    A hash of the words decides, so a sentence is held out from every task and every version.
    """
    kept: Sentences = {}
    held: Sentences = {}
    for task, sentences in tasks.items():
        chosen = [each for each in sentences if _is_held(each, purpose)]
        kept[task] = list(sentences)
        if fewest <= len(chosen) < len(sentences):
            kept[task], held[task] = [s for s in sentences if not _is_held(s, purpose)], chosen
    return kept, held


def _is_held(sentence: Sentence, purpose: str) -> bool:
    return zlib.crc32(" ".join([purpose, *sentence.tokens]).lower().encode()) % 10 == 0
