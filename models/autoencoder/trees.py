"""Binary trees over words, held flat so that nothing which walks one needs recursion."""

from collections.abc import Iterator
from typing import NamedTuple

from models.errors import InvalidInputError

MAX_WORDS = 256

Merges = tuple[tuple[int, int], ...]


class Tree(NamedTuple):
    """The words are nodes 0 to n - 1. Merge k joins two earlier nodes into node n + k."""

    words: tuple[str, ...]
    merges: Merges

    def __str__(self) -> str:
        nodes = list(self.words)
        for left, right in self.merges:
            nodes.append(f"({nodes[left]} {nodes[right]})")
        return nodes[-1] if self.merges else f"({nodes[0]})"

    def phrases(self, longest: int) -> Iterator["Tree"]:
        """Each subtree of two to `longest` words."""
        nodes: list[Tree | None] = [Tree((word,), ()) for word in self.words]
        for left, right in self.merges:
            first, second = nodes[left], nodes[right]
            if first and second and len(first.words) + len(second.words) <= longest:
                nodes.append(phrase := _joined(first, second))
                yield phrase
            else:
                nodes.append(None)


def left_to_right(count: int) -> Merges:
    """The merges that fold a sequence of `count` words."""
    return tuple((count + k - 1 if k else 0, k + 1) for k in range(count - 1))


def check_length(count: int) -> None:
    if count > MAX_WORDS:
        raise InvalidInputError(
            f"The phrase has {count:,} words, and the limit is {MAX_WORDS}. Split it.",
            code="too_long",
        )


def _joined(left: Tree, right: Tree) -> Tree:
    words = left.words + right.words
    # The new number of each of the two trees' nodes.
    inner = len(words) + len(left.merges)
    lefts = [*range(len(left.words)), *range(len(words), inner)]
    rights = [*range(len(left.words), len(words)), *range(inner, inner + len(right.merges))]
    merges = (
        *((lefts[a], lefts[b]) for a, b in left.merges),
        *((rights[a], rights[b]) for a, b in right.merges),
        (lefts[-1], rights[-1]),
    )
    return Tree(words, merges)
