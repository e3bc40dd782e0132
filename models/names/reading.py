"""What was read from one listing, arranged for quick comparison with another."""

from collections.abc import Callable, Collection, Mapping, Sequence

from models.names.kinds import Kind
from models.names.tokens import Token, columns

_CLAUSE_ROLES = frozenset(["for", "for_after", "with", "without"])
_LONGEST_RUN = 6
_NO_CLAUSES: Mapping[str, str] = {}


class Reading:
    """Never changed once made, so that it can be cached and shared between threads.

    `tokens` are in the name's order, and `distinct` holds the first token of each meaning.
    `measures` are those with a quantity, each beside it.
    `clauses` maps a meaning to "for", "with" or "without" when it stands in such a clause:
    in "Case for iPhone 5" the iPhone is not what is sold.
    """

    __slots__ = ("clauses", "compact", "distinct", "gtins", "meanings", "measures", "tokens")

    def __init__(self, tokens: Sequence[Token], gtins: frozenset[str] = frozenset()) -> None:
        self.tokens = tuple(tokens)
        self.gtins = gtins
        _, compacts, meanings, roles, _ = columns(tokens)
        self.meanings = dict(zip(meanings, tokens, strict=True))
        if len(self.meanings) < len(tokens):
            self.meanings |= {token.meaning: token for token in reversed(tokens)}
        self.distinct = tuple(self.meanings.values())
        self.measures = [(token, token.quantity) for token in self.distinct if token.quantity]
        self.compact = "".join(compacts)
        self.clauses = _NO_CLAUSES if _CLAUSE_ROLES.isdisjoint(roles) else _clauses(self.tokens)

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

    def spelling(self, compact: str) -> Sequence[Token]:
        """The run of whole tokens that spells `compact`, as "i phone" spells "iphone"."""
        for start, first in enumerate(self.tokens):
            if compact.startswith(first.compact):
                spelled = ""
                for end, token in enumerate(self.tokens[start : start + _LONGEST_RUN], start + 1):
                    spelled += token.compact
                    if spelled == compact:
                        return self.tokens[start:end]
        return ()


def _clauses(tokens: tuple[Token, ...]) -> dict[str, str]:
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
