"""Label titles for the tagger, from brand and model columns and from the name parser.

A tagger that only memorised its brands and nouns would be lost in a new shop. So titles are also
varied: respelt as if in an unknown language, transliterated, recased, or rearranged.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from models.names.parser import tokenise
from models.tagger import fields
from models.tagger.gazetteer import LIKELY, Gazetteer, brand_key, find_phrase, letters
from models.tagger.tasks import Sentence, Span, span_tags
from models.tagger.titles import BRAND, MODEL, TYPE, Extent, Title
from models.tagger.tokens import token_texts, treebank_tokenise

# The share of titles that is varied in each way.
RESPELT_ANSWER = {BRAND: 0.4, TYPE: 0.15, MODEL: 0.0}
FOREIGN, TRANSLITERATED, RECASED, WITHOUT_BRAND, MOVED = 0.3, 0.5, 0.5, 0.15, 0.35
# A word that opens the titles of so many brands, and is none itself, is a type of product.
FEWEST_BRANDS_OF_A_TYPE = 3

_ALPHABETS = (
    *("aeiou", "bcdfghjklmnprstvz"),
    *("аеиоуя", "бвгджзклмнпрстфхцчш"),
    "אבגדהוזחטיכלמנסעפצקרשת",
)
_ALPHABET_OF = {letter: alphabet for alphabet in _ALPHABETS for letter in alphabet}
_ROMAN = dict(zip("абвгдеёжзийклмнопрстуфхцчшщыэ", "abvgdeežzijklmnoprstufhcčššie", strict=True))
_ROMAN |= {"ю": "ju", "я": "ja", "ь": "", "ъ": ""}
_TO_ROMAN = str.maketrans(_ROMAN | {a.upper(): b.title() for a, b in _ROMAN.items()})
_LONG_WORD = re.compile(r"[^\W\d_]{4,}")
_RUSSIAN_ADJECTIVE = re.compile(r"(?:[аяь]я|[ыои]й|[оыи]е)$", re.IGNORECASE)


class Labelled(NamedTuple):
    """A title cut around one task's answer, which is empty if the title states none."""

    before: str
    answer: str = ""
    after: str = ""

    @classmethod
    def at(cls, text: str, extent: Extent) -> "Labelled":
        return cls(text[: extent.start], text[extent.start : extent.end], text[extent.end :])


def stated(name: str, key: str) -> Labelled | None:
    """Label the first whole words of a name that have this key, if it has them."""
    if not key or key not in letters(name):
        return None
    tokens = list(treebank_tokenise(name))
    if not (phrase := find_phrase([token.text for token in tokens], key)):
        return None
    return Labelled.at(name, Extent(tokens[phrase.start].start, tokens[phrase.end - 1].end))


def stated_brand(name: str, brand: str | None) -> Labelled | None:
    return stated(name, brand_key(brand or ""))


def without_brand(name: str, gazetteer: Gazetteer) -> Labelled | None:
    """Label a title whose brand column is blank, if it is all everyday words and no known brand."""
    words = token_texts(name)
    keys = [key for key in map(letters, words) if key.isalpha()]
    if not keys or not all(map(gazetteer.everyday.level, keys)) or gazetteer.find(words, LIKELY):
        return None
    return None if any(token.role == "brand" for token in tokenise(name)) else Labelled(name)


def opening_types(branded: Iterable[Labelled], gazetteer: Gazetteer) -> set[str]:
    """Find the keys of the nouns that open titles, as they do in Russian, Croatian and Hebrew."""
    brands: defaultdict[str, set[str]] = defaultdict(set)
    for before, brand, _ in branded:
        if (opening := before.partition(" ")[0]).isalpha() and not _RUSSIAN_ADJECTIVE.search(
            opening
        ):
            brands[opening.lower()].add(letters(brand))
    return {
        letters(word)
        for word, found in brands.items()
        if len(found) >= FEWEST_BRANDS_OF_A_TYPE and len(word) > 2
        if not gazetteer.levels.get(letters(word)) and _may_be_a_noun(word)
    }


def _may_be_a_noun(word: str) -> bool:
    return all(token.role in ("word", "goods", "form", "accessory") for token in tokenise(word))


def labelled_type(name: str, openings: set[str]) -> Labelled | None:
    """Label a title's opening noun, or else the parser's noun if it has just one."""
    opening, space, rest = name.partition(" ")
    if opening.isalpha() and letters(opening) in openings:
        return Labelled("", opening, space + rest)
    nouns = list(fields.types(Title(name)))
    return Labelled.at(name, nouns[0]) if len(nouns) == 1 else None


def labelled_model(name: str) -> Labelled | None:
    """Label a title by the parser, if it is plain: it has one long code, or no number to spare."""
    title = Title(name)
    if line := next(fields.line_models(title), None):
        return Labelled.at(name, line)
    match [each for each in title.parsed if each.token.role in ("code", "number")]:
        case []:
            return Labelled(name)
        case [(token, extent)] if len(token.text) > 3 and token.text[0].isalpha():
            return Labelled.at(name, extent)
    return None


def catalogued_model(name: str, catalogued: str) -> Labelled | None:
    """Label the model of a catalogue's name, which follows the brand, in an offer's name."""
    title = Title(catalogued.partition(" ")[2])
    others = (fields.colours, fields.quantities, fields.sizes, fields.types)
    end = min((extent.start for rule in others for extent in rule(title)), default=None)
    return stated(name, letters(title.text[:end].removesuffix("Dual SIM")))


def training_sentences(
    task: str, titles: Sequence[Labelled], gazetteer: Gazetteer, random: Random
) -> Iterator[Sentence]:
    """Vary each title, and tag it for the task."""
    for labelled in titles:
        is_foreign = task != TYPE and random.random() < FOREIGN
        labelled = _rearranged(labelled, is_foreign, random) if task == BRAND else labelled
        before, answer, after = _disguised(labelled, task, is_foreign, random)
        title, originals = Title(before + answer + after), token_texts("".join(labelled))
        places = title.positions(Extent(len(before), len(before) + len(answer)))
        spans = [Span(task, places.start, places.stop)] if answer and places else []
        if 0 < len(title.words) == len(originals):
            yield title.sentence(gazetteer, originals)._replace(
                tags=span_tags(spans, len(originals))
            )


def _rearranged(title: Labelled, is_foreign: bool, random: Random) -> Labelled:
    """Cut the brand out of some titles, and move it in some: each language has its own order."""
    rest = f"{title.before} {title.after}".split()
    if not title.answer or not rest or find_phrase(rest, letters(title.answer)):
        return title
    # Or else a small first letter would give away that the brand has gone.
    if title.answer[0].isupper():
        rest[0] = rest[0][0].upper() + rest[0][1:]
    if random.random() < WITHOUT_BRAND:
        return Labelled(" ".join(rest))
    if is_foreign and random.random() < MOVED:
        at = random.choice([1, 2, len(rest), random.randint(0, len(rest))])
        return Labelled(" ".join([*rest[:at], ""]), title.answer, " ".join(["", *rest[at:]]))
    return title


def _disguised(title: Labelled, task: str, is_foreign: bool, random: Random) -> Labelled:
    """Change a title's letters, and keep its words in their places."""
    before, answer, after = title
    if random.random() < RESPELT_ANSWER[task]:
        respelt = _respelt(answer, random)
        answer, after = respelt, after.replace(answer, respelt)
    if is_foreign:
        before, after = (
            _LONG_WORD.sub(lambda word: _respelt(word[0], random), part) for part in (before, after)
        )
    parts = [before, answer, after]
    if random.random() < TRANSLITERATED:
        parts = [part.translate(_TO_ROMAN) for part in parts]
    if random.random() < RECASED:
        parts = list(map(random.choice([str.upper, str.lower, str.title]), parts))
    return Labelled(*parts)


def _respelt(text: str, random: Random) -> str:
    """Swap half the letters for others of their sort, which keeps the text's shape and sound."""

    def swapped(letter: str) -> str:
        other = random.choice(_ALPHABET_OF.get(letter.lower(), letter))
        return other.upper() if letter.isupper() else other

    return "".join(swapped(letter) if random.random() < 0.5 else letter for letter in text)
