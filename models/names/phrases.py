"""Joining neighbouring pieces that the lexicons list as one: `space grey`, `fl oz`, `pack of`."""

from functools import cache

from models.names.lexicon import lexicon
from models.names.pieces import cut
from models.names.tokens import Token

_Phrase = tuple[list[str], Token]
# By first word and then by second, the phrases from the longest to the shortest.
_Phrases = dict[str, dict[str, list[_Phrase]]]


def join_phrases(pieces: list[Token]) -> list[Token]:
    """In place."""
    phrases, at = _phrases(), 0
    while at + 1 < len(pieces):
        if pieces[at].may_open_a_phrase:
            sequels = phrases.get(pieces[at].text)
            if sequels is None:
                pieces[at].may_open_a_phrase = False
            elif pieces[at + 1].text in sequels:
                _join_longest(pieces, at, sequels[pieces[at + 1].text])
        at += 1
    return pieces


def _join_longest(pieces: list[Token], at: int, candidates: list[_Phrase]) -> None:
    for words, phrase in candidates:
        if [piece.text for piece in pieces[at : at + len(words)]] == words:
            pieces[at : at + len(words)] = [phrase]
            return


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
