"""The steps from a text to its tokens."""

from models.names.context import settle_roles
from models.names.measures import read_measures
from models.names.notations import plain_notation
from models.names.phrases import join_phrases
from models.names.pieces import cut
from models.names.tokens import Token


def tokens_of(folded: str) -> list[Token]:
    return settle_roles(read_measures(join_phrases(cut(plain_notation(folded)))))
