"""A glossary's entries as their user wrote them: their limits, and adding and removing some."""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from models.errors import InvalidInputError, TooLargeError
from models.names.phrases import PhraseKey, phrase_key

MAX_ENTRIES = 10_000
MAX_PHRASE_LENGTH = 100

PhrasePair = tuple[str, str]
Entry = TypeVar("Entry", str, PhrasePair)


@dataclass(frozen=True)
class GlossaryEntries:
    """Phrases that mean the `same`, that mark `different` items, and that are `noise`.

    Two entries are one if they differ only in case, accents, punctuation or the order of a pair.
    """

    same: tuple[PhrasePair, ...] = ()
    different: tuple[PhrasePair, ...] = ()
    noise: tuple[str, ...] = ()

    @classmethod
    def of(cls, lists: Mapping[str, Any]) -> "GlossaryEntries":
        """Take the three lists from well-formed JSON. Any may be missing."""
        same, different = (tuple(map(tuple, lists.get(kind, ()))) for kind in ("same", "different"))
        return cls(same, different, tuple(lists.get("noise", ())))

    def __len__(self) -> int:
        return len(self.same) + len(self.different) + len(self.noise)

    def __or__(self, other: "GlossaryEntries") -> "GlossaryEntries":
        """Give the entries of both, each once, and as it was first written."""
        return GlossaryEntries(
            _distinct(self.same + other.same, _pair_key),
            _distinct(self.different + other.different, _pair_key),
            _distinct(self.noise + other.noise, phrase_key),
        )

    def __sub__(self, other: "GlossaryEntries") -> "GlossaryEntries":
        return GlossaryEntries(
            _distinct(self.same, _pair_key, other.same),
            _distinct(self.different, _pair_key, other.different),
            _distinct(self.noise, phrase_key, other.noise),
        )

    def check(self) -> None:
        """Refuse too many entries, and name the first that has an unusable phrase."""
        if len(self) > MAX_ENTRIES:
            raise TooLargeError(
                f"The glossary has {len(self):,} entries, and the limit is {MAX_ENTRIES:,}. "
                "Remove some.",
                code="glossary_too_large",
            )
        noise = [(phrase,) for phrase in self.noise]
        for kind, entries in (("same", self.same), ("different", self.different), ("noise", noise)):
            for position, entry in enumerate(entries):
                if fault := next(filter(None, map(phrase_fault, entry)), None):
                    raise InvalidInputError(
                        f"{kind}[{position}] ({quote_phrases(entry)}): {fault}",
                        code="invalid_glossary",
                    )


def phrase_fault(phrase: str) -> str | None:
    """Say why a phrase cannot be in a glossary, if it cannot."""
    if len(phrase) > MAX_PHRASE_LENGTH:
        return f"A phrase has {len(phrase):,} characters, and the limit is {MAX_PHRASE_LENGTH}."
    return None if phrase_key(phrase) else "A phrase is blank, or only punctuation. Give a word."


def quote_phrases(phrases: Sequence[str], between: str = ", ") -> str:
    shortened = (phrase[:MAX_PHRASE_LENGTH] for phrase in phrases)
    return between.join(json.dumps(phrase, ensure_ascii=False) for phrase in shortened)


def _pair_key(pair: PhrasePair) -> frozenset[PhraseKey]:
    return frozenset(map(phrase_key, pair))


def _distinct(
    entries: Iterable[Entry], key: Callable[[Entry], Hashable], without: Iterable[Entry] = ()
) -> tuple[Entry, ...]:
    first: dict[Hashable, Entry] = {}
    for entry in entries:
        first.setdefault(key(entry), entry)
    unwanted = set(map(key, without))
    return tuple(entry for its_key, entry in first.items() if its_key not in unwanted)
