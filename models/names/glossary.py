"""A user's glossary, ready to apply: synonyms, phrases that must differ, and noise.

It works on a product's text, before that is parsed, which is how it outranks the lexicon. Each set
of synonyms is rewritten as one of them, the one that the lexicon can read: given "ebony" and
"black", ebony becomes a colour. Noise is left out. Phrases that must differ are then sought in the
rewritten text, so their synonyms differ too.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

from rapidfuzz.distance import LCSseq

from models.errors import InvalidInputError, TooLargeError
from models.names.glossary_entries import GlossaryEntries, PhrasePair, quote_phrases
from models.names.lexicon import lexicon
from models.names.parsed import ParsedProduct
from models.names.parser import tokenise
from models.names.phrases import Occurrence, PhraseFinder, PhraseKey, fold, phrase_key, unaccented
from models.product import Product

# A query is searched for in every wording, so one phrase may not have more than this.
MAX_SYNONYMS = 50
_LONGEST_ABBREVIATION = 3
_TEXTS_CACHED = 1 << 13

# For each phrase, those that an entry calls the same.
_Links = dict[PhraseKey, list[PhraseKey]]


class Synonyms(NamedTuple):
    """Folded phrases that mean the same. All are rewritten as `preferred`: for noise, nothing."""

    phrases: tuple[str, ...]
    preferred: str


class Rewording(NamedTuple):
    """A phrase of a product, and what it is read as: for noise, nothing."""

    written: str
    read_as: str


_NOISE = Synonyms(("",), "")


class Glossary:
    """Some entries, and what they make of a product. It is false if it has none.

    Make it with `checked`, unless the entries have passed that before. Stored ones are not checked
    again, so that no later lexicon can stop a catalogue from answering.
    """

    def __init__(self, entries: GlossaryEntries) -> None:
        self.entries = entries
        self._synonyms = _synonym_table(entries)
        self._finder = PhraseFinder(self._synonyms)
        self._rewritten = lru_cache(_TEXTS_CACHED)(self._rewrite_text)
        self._opposites: dict[PhraseKey, dict[PhraseKey, PhrasePair]] = defaultdict(dict)
        self._contrasted = PhraseFinder(self._file_differences())
        self._contrasts_in = lru_cache(_TEXTS_CACHED)(self._find_contrasts)

    @classmethod
    def checked(cls, entries: GlossaryEntries) -> "Glossary":
        """Make a glossary, refusing entries that are blank, too many or contradictory."""
        entries.check()
        glossary = cls(entries)
        for entry in entries.different:
            a, b = map(glossary._key_as_read, entry)
            if a == b or not (a and b):
                raise _contradiction(entry, entries, is_noise=not (a and b))
        return glossary

    def __bool__(self) -> bool:
        return bool(self.entries)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the entries alone, without the caches."""
        return Glossary, (self.entries,)

    def rewrite(self, product: Product) -> Product:
        """Give the product as it is to be parsed: in the preferred synonyms, and without noise."""
        return _with_texts(product, self._rewritten) if self._synonyms else product

    def rewordings(self, product: Product) -> list[Rewording]:
        """List the changes that `rewrite` makes, for explanations."""
        found = (Rewording(text, each.preferred) for text, each in self._synonyms_in(product))
        return [each for each in dict.fromkeys(found) if each.written != each.read_as]

    def wordings(self, product: Product) -> list[Product]:
        """List the product in every synonym and without noise, to search an index that has any."""
        if not (self._synonyms and any(self._synonyms_in(product))):
            return [product]
        rewritten = self.rewrite(product)
        wordings = [rewritten, _with_texts(product, partial(self._reword, None))]
        for own in (product, rewritten):
            count = max((len(each.phrases) for _, each in self._synonyms_in(own)), default=0)
            wordings += (_with_texts(own, partial(self._reword, turn)) for turn in range(count))
        return list(dict.fromkeys(wordings))

    def differences(self, left: Product, right: Product) -> list[PhrasePair]:
        """Find the `different` entries of which each product has one phrase and not the other.

        Each is given as it was entered, with the left product's phrase first.
        """
        if not self._opposites:
            return []
        ours, theirs = (list(map(self._contrasts_in, _texts(each))) for each in (left, right))
        our_keys, their_keys = (
            dict.fromkeys(each.value for each in chain(*side)) for side in (ours, theirs)
        )
        return [
            self._opposites[a][b]
            for a in our_keys
            for b in their_keys
            if b in self._opposites[a] and _says_only(ours, a, b) and _says_only(theirs, b, a)
        ]

    def admissible(self, suggested: GlossaryEntries) -> GlossaryEntries:
        """Keep the suggested synonyms and noise that are new, and go against no entry."""

        def is_open(a: str, b: str) -> bool:
            ours, theirs = self._key_as_read(a), self._key_as_read(b)
            is_settled = ours == theirs or self.differences(Product(a), Product(b))
            return bool(ours and theirs) and not is_settled

        listed = {*chain(*self._synonyms, *self._opposites)}
        return GlossaryEntries(
            same=tuple(pair for pair in suggested.same if is_open(*pair)),
            noise=tuple(word for word in suggested.noise if listed.isdisjoint(phrase_key(word))),
        )

    @cached_property
    def stand_ins(self) -> dict[str, list[list[str]]]:
        """For each index term of a preferred phrase, the terms of each synonym that lacks it."""
        stand_ins: dict[str, list[list[str]]] = defaultdict(list)
        for phrases, preferred in dict.fromkeys(self._synonyms.values()):
            spellings = [terms for terms in map(_index_terms, phrases) if terms]
            for term in set(_index_terms(preferred)):
                stand_ins[term] += [terms for terms in spellings if term not in terms]
        return dict(stand_ins)

    def _key_as_read(self, phrase: str) -> PhraseKey:
        return phrase_key(self._rewritten(phrase))

    def _rewrite_text(self, text: str) -> str:
        """Rewrite twice, since a synonym can complete a longer phrase, and so can dropped noise."""
        if not self._finder.longest(folded := fold(text)):
            return text
        return self._finder.replace(self._finder.replace(folded, _preferred), _preferred)

    def _reword(self, turn: int | None, text: str) -> str:
        """Drop noise, and put each phrase in the synonym whose turn it is, or leave it as it is."""

        def wording(written: str, synonyms: Synonyms) -> str:
            if turn is None:
                return synonyms.preferred and written
            return synonyms.phrases[turn % len(synonyms.phrases)]

        return self._finder.replace(fold(text), wording)

    def _synonyms_in(self, product: Product) -> Iterator[tuple[str, Synonyms]]:
        for folded in map(fold, _texts(product)):
            for start, end, synonyms in self._finder.longest(folded):
                yield folded[start:end], synonyms

    def _find_contrasts(self, text: str) -> list[Occurrence[PhraseKey]]:
        return list(self._contrasted.all(fold(self._rewritten(text))))

    def _file_differences(self) -> dict[PhraseKey, PhraseKey]:
        """Fill `_opposites`, and map each spelling of a contrasted phrase to its key there."""
        spellings: dict[PhraseKey, PhraseKey] = {}
        for entry in self.entries.different:
            left, right = map(self._rewritten, entry)
            a, b = phrase_key(left), phrase_key(right)
            self._opposites[a][b], self._opposites[b][a] = entry, (entry[1], entry[0])
            for key, phrase, other in ((a, left, b), (b, right, a)):
                known = _lexicon_spellings(phrase) if _is_unambiguous(fold(phrase)) else []
                spellings |= dict.fromkeys([] if other in known else known, key)
        return spellings | {key: key for key in self._opposites}


def _synonym_table(entries: GlossaryEntries) -> dict[PhraseKey, Synonyms]:
    """File each phrase with its synonyms. A synonym of noise is noise."""
    noise, written = set(map(phrase_key, entries.noise)), _as_written(entries.same)
    links, table = _links(entries.same), dict[PhraseKey, Synonyms]()
    for key in links:
        if key not in table:
            group = list(_paths_from(key, links))
            phrases = [written[each] for each in group]
            table |= dict.fromkeys(group, _group(phrases) if noise.isdisjoint(group) else _NOISE)
    table = _with_nested_synonyms(table | dict.fromkeys(noise, _NOISE))
    contrasted = _as_written(entries.different)
    implied = {key: each for key, each in _implied_by_lexicon(table) if key not in contrasted}
    return implied | table


def _group(phrases: Sequence[str]) -> Synonyms:
    """Prefer a phrase that the lexicon can read, and then the longest."""
    if len(phrases) > MAX_SYNONYMS:
        raise TooLargeError(
            f"The entries make {len(phrases):,} phrases the same as {quote_phrases(phrases[:1])}, "
            f"and the limit is {MAX_SYNONYMS}. Remove some.",
            code="glossary_too_large",
        )
    folded = tuple(sorted(map(fold, phrases)))
    return Synonyms(folded, max(folded, key=lambda each: (_is_read(each, folded), len(each))))


def _with_nested_synonyms(table: dict[PhraseKey, Synonyms]) -> dict[PhraseKey, Synonyms]:
    """Apply synonyms inside other entries: given "tv", "smart tv" is also "smart television"."""
    finder = PhraseFinder({key: each for key, each in table.items() if each.preferred})

    def inside(phrase: str, own: Synonyms) -> str:
        inner = [each for each in finder.all(phrase) if each.value != own]
        alone = PhraseFinder({phrase_key(phrase[a:b]): value for a, b, value in inner})
        return alone.replace(phrase, _preferred) if inner else phrase

    groups = dict.fromkeys(each for each in table.values() if each.preferred)
    nested = {own: own._replace(preferred=inside(own.preferred, own)) for own in groups}
    respelt = {phrase_key(inside(each, own)): nested[own] for own in groups for each in own.phrases}
    return respelt | {key: nested.get(each, each) for key, each in table.items()}


def _implied_by_lexicon(table: dict[PhraseKey, Synonyms]) -> Iterator[tuple[PhraseKey, Synonyms]]:
    """Let the lexicon's spellings follow a phrase, or "gray" would stop being "grey"."""
    for synonyms in dict.fromkeys(table.values()):
        kept = _lexicon_spellings(synonyms.preferred)
        for phrase in synonyms.phrases:
            if (spellings := _lexicon_spellings(phrase)) and _is_read(phrase, synonyms.phrases):
                yield from ((key, synonyms) for key in spellings if key not in kept)


def _is_read(phrase: str, synonyms: Sequence[str]) -> bool:
    """Whether the lexicon reads a phrase as the user means it. Beside "book", "bk" is not black."""
    words, units = lexicon()
    if phrase in units:
        return True
    if not _is_unambiguous(phrase) and any(_abbreviates(phrase, each) for each in synonyms):
        return False
    parsed = ParsedProduct(tokenise(phrase))
    in_terms = {at for term in parsed.terms for at in range(term.start, term.end)}
    return bool(parsed.tokens) and all(
        token.text in words or token.quantity or at in in_terms
        for at, token in enumerate(parsed.tokens)
    )


def _is_unambiguous(phrase: str) -> bool:
    """Whether it is too long for an abbreviation, or the lexicon's own name for its meaning."""
    known = lexicon().words.get(phrase)
    is_short = phrase.isascii() and len(phrase) <= _LONGEST_ABBREVIATION
    return not (is_short and known and known.meaning.rpartition("/")[2] != phrase)


def _abbreviates(short: str, long: str) -> bool:
    return short != long and short[0] == long[0] and LCSseq.similarity(short, long) == len(short)


def _lexicon_spellings(phrase: str) -> list[PhraseKey]:
    known = lexicon().words.get(fold(phrase))
    return _spellings_by_meaning().get((known.role, known.meaning), []) if known else []


@cache
def _spellings_by_meaning() -> dict[tuple[str, str], list[PhraseKey]]:
    """Group the lexicon's words, but for numbers and single letters, which depend on context."""
    spellings = defaultdict(list)
    for text, token in lexicon().words.items():
        if len(text) > 1 and not token.quantity and (key := phrase_key(text)):
            spellings[token.role, token.meaning].append(key)
    return dict(spellings)


def _links(same: Iterable[PhrasePair]) -> _Links:
    links = defaultdict(list)
    for a, b in (map(phrase_key, pair) for pair in same):
        links[a].append(b)
        links[b].append(a)
    return dict(links)


def _paths_from(start: PhraseKey, links: _Links) -> dict[PhraseKey, PhraseKey]:
    """Map each phrase that a chain of entries reaches to its next step back towards `start`."""
    previous, queue = {start: start}, [start]
    for key in queue:
        fresh = {other: key for other in links.get(key, ()) if other not in previous}
        previous |= fresh
        queue += fresh
    return previous


def _as_written(pairs: Sequence[PhrasePair]) -> dict[PhraseKey, str]:
    return {phrase_key(phrase): phrase for pair in reversed(pairs) for phrase in pair}


def _contradiction(entry: PhrasePair, entries: GlossaryEntries, is_noise: bool) -> Exception:
    """Name a `different` entry that cannot hold, and the entries that stand against it."""
    step, end = map(phrase_key, entry)
    previous, written = _paths_from(end, _links(entries.same)), _as_written(entries.same)
    if step == end:
        cause = "they are one phrase, as case, accents and punctuation do not count"
    elif step in previous:
        steps = [step]
        while steps[-1] != end:
            steps.append(previous[steps[-1]])
        cause = f"`same` has {quote_phrases([written[each] for each in steps], ' = ')}"
    elif is_noise:
        cause = "`noise` has one of them, or a synonym of it"
    else:
        cause = "`same` and `noise` make their words the same"
    return InvalidInputError(
        f"The glossary says that {quote_phrases(entry, ' and ')} are different, but {cause}. "
        "Remove one of these entries.",
        code="contradictory_glossary",
    )


def _says_only(
    texts: Sequence[Sequence[Occurrence[PhraseKey]]], phrase: PhraseKey, opposite: PhraseKey
) -> bool:
    """Whether texts have a phrase and not its opposite. "Pro Max" does not also say "Pro"."""

    def says(one: PhraseKey, other: PhraseKey) -> bool:
        return any(
            each.value == one and not any(o.value == other and each.lies_in(o) for o in found)
            for found in texts
            for each in found
        )

    return says(phrase, opposite) and not says(opposite, phrase)


def _preferred(_: str, synonyms: Synonyms) -> str:
    return synonyms.preferred


def _index_terms(phrase: str) -> list[str]:
    return [unaccented(token.meaning.replace(" ", "")) for token in tokenise(phrase)]


def _texts(product: Product) -> list[str]:
    fields = (product.name, product.brand, product.mpn, *(value for _, value in product.attributes))
    return [text for text in fields if text]


def _with_texts(product: Product, change: Callable[[str], str]) -> Product:
    """Change the texts that say which item it is. A name keeps its noise if that is all it has."""
    name = change(product.name)
    return product._replace(
        name=name if any(map(str.isalnum, name)) else product.name,
        brand=product.brand and change(product.brand),
        mpn=product.mpn and change(product.mpn),
        attributes=tuple((key, change(value)) for key, value in product.attributes),
    )


NO_GLOSSARY = Glossary(GlossaryEntries())
