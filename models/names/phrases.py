"""Joining neighbouring pieces that the lexicons list as one: `space grey`, `fl oz`, `pack of`."""

from functools import cache

from models.names.lexicon import lexicon
from models.names.pieces import cut
from models.names.tokens import Token

# By first word and then by second, the phrases from the longest to the shortest.
_Phrases = dict[str, dict[str, list[tuple[list[str], Token]]]]


def join_phrases(pieces: list[Token]) -> list[Token]:
    phrases = _phrases()
    tokens: list[Token] = []
    at = 0
    while at < len(pieces):
        token, length = _phrase_at(pieces, at, phrases)
        tokens.append(token)
        at += length
    return tokens


def _phrase_at(pieces: list[Token], at: int, phrases: _Phrases) -> tuple[Token, int]:
    """The longest phrase that starts here, or else the piece, and how many pieces it takes."""
    sequels = phrases.get(pieces[at].text)
    if sequels is not None and at + 1 < len(pieces) and pieces[at + 1].text in sequels:
        for words, phrase in sequels[pieces[at + 1].text]:
            if [piece.text for piece in pieces[at : at + len(words)]] == words:
                return phrase, len(words)
    return pieces[at], 1


@cache
def _phrases() -> _Phrases:
    words, units = lexicon()
    known = {spelling: Token(spelling, "word") for spelling in units} | words
    spelled = [
        ([piece.text for piece in cut(spelling)], token)
        for spelling, token in known.items()
        if not (spelling.isalpha() and spelling.isascii())
    ]
    phrases: _Phrases = {}
    for texts, token in sorted(spelled, key=lambda phrase: -len(phrase[0])):
        if len(texts) > 1:
            phrases.setdefault(texts[0], {}).setdefault(texts[1], []).append((texts, token))
    return phrases
