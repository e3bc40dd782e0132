"""The tagger's tasks, tagged sentences, and spans written as tags.

`B-` begins a span, `I-` continues it, and `O` is outside any.
"""

import re
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from models.version import Flags

POS, CHUNKS, ENTITIES, ROLES = "pos", "chunks", "entities", "roles"
# Learnt from the files of `roles`, to find the predicates when a caller gives none.
PREDICATES = "predicates"
PREDICATE_LABEL = "V"
OUTSIDE = "O"

# Also the ends (E, L) and single tokens (S, U) of the IOBES and BILOU schemes.
SPAN_TAG = re.compile(r"[BIELSU]-.+")


class Sentence(NamedTuple):
    """Tokens and their tags for one task.

    For `roles`, a sentence comes once for each `predicate`, which is a token's position. A title
    has `hints`: for each token, further features joined by spaces.
    """

    tokens: tuple[str, ...]
    tags: tuple[str, ...]
    predicate: int = 0
    hints: tuple[str, ...] = ()


Sentences = dict[str, list[Sentence]]


class Span(NamedTuple):
    """A labelled run of tokens. `start` and `end` count tokens, as a slice does."""

    label: str
    start: int
    end: int


def by_task(tagged: Iterable[tuple[str, Sentence]]) -> Sentences:
    """Group tagged sentences by their task."""
    tasks: Sentences = {}
    for task, sentence in tagged:
        tasks.setdefault(task, []).append(sentence)
    return tasks


def predicate_sentences(roles: Iterable[Sentence]) -> list[Sentence]:
    """Derive the task of finding predicates: each sentence once, with all of them marked."""
    found: dict[tuple[str, ...], list[str]] = {}
    for tokens, _, predicate, _ in roles:
        found.setdefault(tokens, [OUTSIDE] * len(tokens))[predicate] = f"B-{PREDICATE_LABEL}"
    return [Sentence(tokens, tuple(tags)) for tokens, tags in found.items()]


def hold_out_sentences(
    tasks: Mapping[str, Sequence[Sentence]], purpose: str, fewest: int
) -> tuple[Sentences, Sentences]:
    """Split each task into the rest and a hold-out of about a tenth, if that is at least `fewest`.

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


def find_spans(tags: Iterable[str]) -> list[Span]:
    """Parse tags in any common scheme into spans. Bare labels make one span of each run."""
    spans: list[Span] = []
    open_label = None
    for at, tag in enumerate(tags):
        mark, label = (tag[0], tag[2:]) if SPAN_TAG.fullmatch(tag) else ("I", tag)
        if mark in "IEL" and label == open_label:
            spans[-1] = spans[-1]._replace(end=at + 1)
        elif tag != OUTSIDE:
            spans.append(Span(label, at, at + 1))
        open_label = label if mark in "BI" and tag != OUTSIDE else None
    return spans


def span_tags(spans: Iterable[Span], length: int) -> tuple[str, ...]:
    """Write spans as `B-`, `I-` and `O` tags."""
    tags = [OUTSIDE] * length
    for label, start, end in spans:
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return tuple(tags)


def marks_spans(tags: Collection[str]) -> bool:
    """Tell whether a task's tags are those of spans, and not one for each token."""
    return all(tag == OUTSIDE or SPAN_TAG.fullmatch(tag) for tag in tags)


def allowed_transitions(tags: Sequence[str]) -> Flags:
    """Build a matrix whose [a, b] tells whether tag b may follow tag a.

    One more row tells which tags may come first.
    """
    allowed = np.ones((len(tags) + 1, len(tags)), bool)
    if marks_spans(tags):
        labels = np.array([*(tag[2:] for tag in tags), ""])
        for column, tag in enumerate(tags):
            if tag.startswith("I-"):
                allowed[:, column] = labels == tag[2:]
    return allowed
