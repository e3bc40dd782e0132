"""Cutting a text into sentences of tokens as the English Web Treebank does, with their places."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from models.names.text import IDEOGRAPHS

# Each predicate reads its whole sentence, so a longer run of tokens is tagged in pieces.
LONGEST_SENTENCE = 200

_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0eff\u3099\u309a"
_LETTER = rf"(?:[^\W_{IDEOGRAPHS}]|[{_MARKS}])"
_CLITIC = r"(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b"
_TOKEN = re.compile(
    "|".join(
        [
            r"""(?:https?://|www\.)[^\s<>"]*[\w/]""",
            r"\w[\w.+-]{0,63}@\w[\w-]*(?:\.\w[\w-]*)+",
            r"(?:[a-z]\.){2,}|(?:mrs?|ms|dr|prof|st|jr|inc|ltd|corp|vs)\.",
            r"(?-i:[A-HJ-Z]\.(?= [A-Z]))",
            rf"(?<=\w){_CLITIC}|can(?=not\b)",
            # A mark beside a digit is inside a number or a code: 1.7l, 12:30, SM-G930F.
            rf"(?:(?!{_CLITIC}){_LETTER}|(?<=\d)[.,:/](?=\d)|(?<=\w)['’&](?<!n['’](?=t\b))"
            rf"(?![smd]\b|re\b|ve\b|ll\b)(?=\w)|(?<=[a-z])-(?=[a-z]{{0,3}}\d))+",
            r"[.!?]+|[:;]-?[()]|(?P<mark>[^\w\s]|_)(?P=mark)*|\S",
        ]
    ),
    re.IGNORECASE,
)
_FULL_STOP = re.compile(r"[.!?。！？]+")
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")


class Token(NamedTuple):
    """`start` and `end` count characters, as a slice does."""

    text: str
    start: int
    end: int


def tokenise(text: str) -> Iterator[Token]:
    return (Token(found[0], *found.span()) for found in _TOKEN.finditer(text))


def token_texts(text: str) -> list[str]:
    return [found[0] for found in _TOKEN.finditer(text)]


def place_tokens(texts: Sequence[str]) -> list[Token]:
    """Ready-made tokens, as they would stand if joined by single spaces."""
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    return [Token(text, at, at + len(text)) for text, at in zip(texts, starts, strict=False)]


def sentence_slices(text: str, tokens: Sequence[Token]) -> Iterator[slice]:
    start = 0
    for end in range(1, len(tokens) + 1):
        is_full = end == len(tokens) or end - start == LONGEST_SENTENCE
        if is_full or _is_break(text, tokens[end - 1], tokens[end]):
            yield slice(start, end)
            start = end


def _is_break(text: str, last: Token, following: Token) -> bool:
    gap, initial = text[last.end : following.start], following.text[0]
    is_capital = initial.isalpha() and not initial.islower()
    return bool(_PARAGRAPH_BREAK.search(gap) or (is_capital and _FULL_STOP.fullmatch(last.text)))
