"""Joining neighbouring pieces that the lexicons list as one: `space grey`, `fl oz`, `pack of`."""

from functools import cache
from itertools import pairwise

from models.names.lexicon import lexicon
from models.names.pieces import cut
from models.names.tokens import Token, make_token

# For each two opening words, their phrases from the longest to the shortest.
_Phrases = dict[tuple[str, str], list[tuple[list[str], Token]]]


def join_phrases(pieces: list[Token]) -> list[Token]:
    phrases, texts = _phrases(), [piece.text for piece in pieces]
    tokens: list[Token] = []
    end = 0
    for start, opening in enumerate(pairwise(texts)):
        if opening in phrases and start >= end:
            for words, phrase in phrases[opening]:
                if texts[start : start + len(words)] == words:
                    tokens += [*pieces[end:start], phrase]
                    end = start + len(words)
                    break
    return tokens + pieces[end:]


@cache
def _phrases() -> _Phrases:
    words, units = lexicon()
    known = {spelling: make_token(spelling, "word") for spelling in units} | words
    phrases: _Phrases = {}
    for spelling, token in known.items():
        if not (spelling.isalpha() and spelling.isascii()):
            texts = [piece.text for piece in cut(spelling)]
            if len(texts) > 1:
                phrases.setdefault((texts[0], texts[1]), []).append((texts, token))
    for candidates in phrases.values():
        candidates.sort(key=lambda candidate: -len(candidate[0]))
    return phrases
