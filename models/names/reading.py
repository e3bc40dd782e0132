"""What was read from one listing, arranged for quick comparison with another."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Final, final

from mypy_extensions import mypyc_attr

from models.names.kinds import Kind
from models.names.tokens import Token

_CLAUSE_ROLES: Final = ("for", "for_after", "with", "without")
_LONGEST_RUN: Final = 6
_NO_CLAUSES: Final[dict[str, str]] = {}
NO_GTINS: Final[frozenset[str]] = frozenset()


@final
@mypyc_attr(acyclic=True)
class Reading:
    """Never changed once made, so that it can be cached and shared between threads.

    `tokens` are in the name's order, and `distinct` holds the first token of each meaning.
    `clauses` maps a meaning to "for", "with" or "without" when it stands in such a clause:
    in "Case for iPhone 5" the iPhone is not what is sold.
    """

    def __init__(self, tokens: list[Token], gtins: frozenset[str] = NO_GTINS) -> None:
        meanings = _first_of_each_meaning(tokens)
        self.tokens: Final = tuple(tokens)
        self.gtins: Final = gtins
        self.distinct: Final = (
            self.tokens if len(meanings) == len(tokens) else tuple(meanings.values())
        )
        self.meanings: Final = meanings
        self.compact: Final = "".join([token.compact for token in tokens])
        self.clauses: Final = _clauses(tokens)

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(token.text for token in self.distinct if token.role in ("code", "mpn"))

    def keeping(self, wanted: Callable[[Token], bool]) -> "Reading":
        return Reading(list(filter(wanted, self.tokens)), self.gtins)

    def without(self, kinds: Collection[Kind]) -> "Reading":
        """A name of nothing else stays whole, or any two bare part numbers would be the same."""
        if not kinds:
            return self
        extras = self.clauses if "bundle" in kinds else _NO_CLAUSES
        cue = "size_cue" if "size" in kinds else None
        rest = self.keeping(
            lambda t: t.kind not in kinds and t.role != cue and extras.get(t.meaning) != "with"
        )
        return rest if rest.tokens else self

    def reworded(self, aliases: Mapping[str, Sequence[Token]]) -> "Reading":
        if not any(token.text in aliases for token in self.tokens):
            return self
        tokens = [new for token in self.tokens for new in aliases.get(token.text, [token])]
        return Reading(tokens, self.gtins)

    def spelling(self, compact: str) -> list[Token]:
        """The run of whole tokens that spells `compact`, as "i phone" spells "iphone"."""
        for start, first in enumerate(self.tokens):
            if compact.startswith(first.compact):
                spelled = ""
                for end in range(start, min(start + _LONGEST_RUN, len(self.tokens))):
                    spelled += self.tokens[end].compact
                    if spelled == compact:
                        return list(self.tokens[start : end + 1])
        return []


def _first_of_each_meaning(tokens: list[Token]) -> dict[str, Token]:
    meanings = {token.meaning: token for token in tokens}
    if len(meanings) < len(tokens):
        for token in reversed(tokens):
            meanings[token.meaning] = token
    return meanings


def _clauses(tokens: list[Token]) -> dict[str, str]:
    if not any(token.role in _CLAUSE_ROLES for token in tokens):
        return _NO_CLAUSES
    clauses: dict[str, str] = {}
    outside: set[str] = set()
    clause = ""
    for token in tokens:
        if token.role == "for_after":
            clauses |= dict.fromkeys(outside, "for")
        elif token.role in _CLAUSE_ROLES:
            clause = token.role
        if clause and token.meaning not in outside:
            clauses.setdefault(token.meaning, clause)
        else:
            outside.add(token.meaning)
    return clauses
