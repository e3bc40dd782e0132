"""Reading a bracketed tree, with Penn Treebank labels or without, and making it binary."""

import re
from itertools import pairwise

from models.autoencoder.trees import MAX_WORDS, Tree, check_length
from models.errors import InvalidInputError
from models.files.problems import quoted
from models.language.words import plain_words

# So that the tree of the longest sequence can be read back.
MAX_DEPTH = MAX_WORDS
MAX_TREE_LENGTH = 50_000

_TOKEN = re.compile(r"[()]|[^\s()]+")
# Such as NP, NP-SBJ=2, PRP$ and -LRB-, or a mark of punctuation that is its own label.
_LABEL = re.compile(r"-?[A-Z][A-Z$]*\d?(?:[-=+|_]\S*)?|[.,:#$`']+")
_PHRASE_LABEL = re.compile(r"(ROOT|TOP|FRAG|S(1|Q|INV|BARQ?)?|(WH)?([NVP]|AD[JV])P)([-=]\S+)?")
_ESCAPED_BRACKET = re.compile(r"-[LR][RSC]B-")
_TRACE = "-NONE-"


def parse_tree(text: str) -> Tree:
    """The children of a bracket are joined from left to right, and punctuation is dropped."""
    _check_brackets(text)
    tokens = _TOKEN.findall(text)
    tokens = _split_words(_without_labels(tokens) if _is_labelled(tokens) else tokens)
    words = tuple(token for token in tokens if token not in ("(", ")"))
    if not words:
        raise InvalidInputError("The tree holds no words, only labels or marks.", code="no_words")
    check_length(len(words))
    return Tree(words, tuple(_merges(tokens, len(words))))


def _check_brackets(text: str) -> None:
    if len(text) > MAX_TREE_LENGTH:
        limit = f"{len(text):,} characters, and the limit is {MAX_TREE_LENGTH:,}"
        raise InvalidInputError(f"The tree has {limit}. Split it.", code="too_long")
    depth = 0
    for number, token in enumerate(_TOKEN.finditer(text)):
        if not depth and (number or token[0] != "("):
            place = f"{quoted(token[0])} at character {token.start() + 1}"
            raise _malformed(f"{place} is outside the tree. Put one pair of brackets around all.")
        depth += (token[0] == "(") - (token[0] == ")")
        if depth > MAX_DEPTH:
            limit = f"nested deeper than the limit of {MAX_DEPTH} brackets"
            raise InvalidInputError(f"The tree is {limit}. Flatten it.", code="too_deep")
    if depth:
        raise _malformed(f"The tree is not closed: it lacks {depth} of ')'.")


def _is_labelled(tokens: list[str]) -> bool:
    """Capitals alone prove nothing, as `(USB cable)` shows. A treebank also names its phrases."""
    firsts = [first for first, _ in _bracket_starts(tokens)]
    labels = [first for first in firsts if _LABEL.fullmatch(first)]
    return 2 * len(labels) > len(firsts) and any(map(_PHRASE_LABEL.fullmatch, labels))


def _bracket_starts(tokens: list[str]) -> list[tuple[str, str]]:
    """The first two tokens in each bracket that starts with a word or a label."""
    threes = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return [(b, c) for a, b, c in threes if a == "(" and b not in ("(", ")")]


def _without_labels(tokens: list[str]) -> list[str]:
    for first, second in _bracket_starts(tokens):
        if second == ")" or not _LABEL.fullmatch(first):
            raise _malformed(
                f"The tree has labels, but not as (LABEL word) at {quoted(first)}. Give each "
                "bracket a label in capitals, and something after it."
            )
    return [
        token
        for before, token in pairwise(["", *tokens])
        if token in ("(", ")") or before not in ("(", _TRACE)
    ]


def _split_words(tokens: list[str]) -> list[str]:
    """A leaf such as `USB-C` is read as a text would be, and becomes a bracket of its words."""
    split: list[str] = []
    for token in tokens:
        if token in ("(", ")"):
            split.append(token)
        elif not _ESCAPED_BRACKET.fullmatch(token):
            split += ["(", *plain_words(token), ")"]
    return split


def _merges(tokens: list[str], count: int) -> list[tuple[int, int]]:
    merges: list[tuple[int, int]] = []
    leaves = iter(range(count))
    so_far: list[int | None] = [None]  # For each open bracket, the node of what it holds.
    for token in tokens:
        if token == "(":
            so_far.append(None)
        elif (node := so_far.pop() if token == ")" else next(leaves)) is not None:
            if so_far[-1] is not None:
                merges.append((so_far[-1], node))
                node = count + len(merges) - 1
            so_far[-1] = node
    return merges


def _malformed(detail: str) -> InvalidInputError:
    return InvalidInputError(detail, code="invalid_tree")
