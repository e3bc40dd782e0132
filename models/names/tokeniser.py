"""The steps from a text to its tokens."""

from models.names.context import settle_roles
from models.names.measures import read_measures
from models.names.notations import plain_notation
from models.names.phrases import join_phrases
from models.names.pieces import cut
from models.names.tokens import Token
from models.steps import collect


def tokens_of(folded: str) -> list[Token]:
    return settle_roles(read_measures(join_phrases(cut(plain_notation(folded)))))


def tokens_of_each(folded: list[str]) -> list[list[Token]]:
    tokens = collect(map(cut, collect(map(plain_notation, folded))))
    for step in (join_phrases, read_measures, settle_roles):
        tokens = collect(map(step, tokens))
    return tokens
