"""Joining neighbouring pieces that the lexicons list as one: `space grey`, `fl oz`, `pack of`."""

from functools import cache

from models.names.lexicon import lexicon
from models.names.pieces import cut
from models.names.tokens import Token, make_token

# For each first word, its phrases from the longest to the shortest.
_Phrases = dict[str, list[tuple[list[str], Token]]]


def join_phrases(pieces: list[Token]) -> list[Token]:
    phrases, texts = _phrases(), [piece.text for piece in pieces]
    tokens, end = [], 0
    for start, token in enumerate(pieces):
        if start < end:
            continue
        for words, phrase in phrases.get(token.text, ()):
            if texts[start : start + len(words)] == words:
                token, end = phrase, start + len(words)
                break
        tokens.append(token)
    return tokens


@cache
def _phrases() -> _Phrases:
    words, units = lexicon()
    known = {spelling: make_token(spelling, "word") for spelling in units} | words
    phrases: _Phrases = {}
    for spelling, token in known.items():
        if not (spelling.isalpha() and spelling.isascii()):
            texts = [piece.text for piece in cut(spelling)]
            if len(texts) > 1:
                phrases.setdefault(texts[0], []).append((texts, token))
    for candidates in phrases.values():
        candidates.sort(key=lambda candidate: -len(candidate[0]))
    return phrases
