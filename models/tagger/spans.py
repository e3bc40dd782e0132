"""Spans as tags: `B-` begins one, `I-` continues it, and `O` is outside any."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from models.tagger.tasks import OUTSIDE
from models.version import Flags

# Also the ends (E, L) and single tokens (S, U) of the IOBES and BILOU schemes.
SPAN_TAG = re.compile(r"[BIELSU]-.+")


class Span(NamedTuple):
    """`start` and `end` count tokens, as a slice does."""

    label: str
    start: int
    end: int


def find_spans(tags: Iterable[str]) -> list[Span]:
    """In any common scheme. Bare labels make one span of each run."""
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
    tags = [OUTSIDE] * length
    for label, start, end in spans:
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return tuple(tags)


def marks_spans(tags: Collection[str]) -> bool:
    """Whether a task's tags are those of spans, and not one for each token."""
    return all(tag == OUTSIDE or SPAN_TAG.fullmatch(tag) for tag in tags)


def may_follow(tags: Sequence[str]) -> Flags:
    """[a, b] tells whether tag b may follow tag a. One more row tells which may come first."""
    allowed = np.ones((len(tags) + 1, len(tags)), bool)
    if marks_spans(tags):
        labels = np.array([*(tag[2:] for tag in tags), ""])
        for column, tag in enumerate(tags):
            if tag.startswith("I-"):
                allowed[:, column] = labels == tag[2:]
    return allowed
