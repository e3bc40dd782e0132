"""Extract a title's brand, type, model, colour, size, quantity and pack.

The name parser finds the amounts and colours. A tagger of titles finds the brand and the model, and
a type that no lexicon lists. Fields are taken in turn, and none overlaps an earlier one.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from models.batches import batched
from models.errors import InvalidInputError
from models.names.text import IDEOGRAPHS
from models.product import Product
from models.tagger import fields
from models.tagger.gazetteer import LIKELY, BrandedName, Gazetteer, brand_key, find_phrase, letters
from models.tagger.model import Tagger
from models.tagger.tasks import OUTSIDE
from models.tagger.titles import BRAND, MODEL, TYPE, Extent, Title
from models.version import Floats

# A brand's first few names are enough to tell whether it is also an everyday word.
NAMES_PER_BRAND = 20
_TITLES_AT_ONCE = 128
_LONGEST_SPAN = 6
# The log odds, against no span at all, from which a task's best span is believed.
_LEAST_ODDS = {BRAND: -1.5, MODEL: 0.0, TYPE: 0.5}
# Training favours any span over none, so each further token must earn its place by this much.
_TOKEN_COST = 1.0
# The tagger learnt from titles of which most state a brand, so it is quick to see one in `Wooden
# table`. These are added to the log odds of a lexicon's brand, and of an unknown brand by the
# everyday level of its rarest word.
_LEXICON_PRIOR = 6.0
_EVERYDAY_PRIORS = (0.0, -2.0, -3.0)
_DIGIT = re.compile(r"\d")
_UNSPACED = re.compile(f"[{IDEOGRAPHS}]")


class Fields(NamedTuple):
    """What a title states. Each field is a piece of its own text."""

    brand: str | None = None
    type: str | None = None
    model: str | None = None
    colour: str | None = None
    size: str | None = None
    quantity: str | None = None
    pack: str | None = None


def learn_brands(products: Iterable[Product]) -> Gazetteer:
    """Learn a shop's own brands from the products that have one."""
    counts, examples = Counter[str](), []
    for product in products:
        if product.brand and counts[product.brand] < NAMES_PER_BRAND:
            counts[product.brand] += 1
            examples.append(BrandedName(product.name, product.brand))
    return Gazetteer.learn(examples, trusted=True)


class Extractor:
    """A tagger of titles, and perhaps a shop's `own_brands`, which come before the tagger's."""

    def __init__(self, tagger: Tagger, own_brands: Gazetteer | None = None) -> None:
        # A shop that retrains a task may write its tags as `B-BRAND`.
        self._tags = {task: list(map(str.lower, tagger.tags.get(task, ()))) for task in _LEAST_ODDS}
        if not tagger.gazetteer or any(f"b-{t}" not in tags for t, tags in self._tags.items()):
            raise InvalidInputError(
                "That tagger has not learnt the fields of titles. Name one that has, such as "
                "titles.",
                code="wrong_kind",
            )
        self._tagger, self._own_brands = tagger, own_brands or Gazetteer()
        self._gazetteer = tagger.gazetteer.overlaid(self._own_brands)

    def extract(self, products: Iterable[Product]) -> Iterator[Fields]:
        """Yield the fields of each product's name. Its own brand wins, if the name states it."""
        for batch in batched(products, _TITLES_AT_ONCE):
            titles = [Title(product.name) for product in batch]
            odds = self._odds([title for title in titles if title.words])
            for product, title in zip(batch, titles, strict=True):
                yield self._fields(title, next(odds), product.brand) if title.words else Fields()

    def _odds(self, titles: Sequence[Title]) -> Iterator[dict[str, "_SpanOdds"]]:
        sentences = [title.sentence(self._gazetteer) for title in titles]
        for title, scores in zip(titles, self._tagger.scores(_LEAST_ODDS, sentences), strict=True):
            yield {task: _SpanOdds(title, task, self._tags[task], scores[task]) for task in scores}

    def _fields(self, title: Title, odds: Mapping[str, "_SpanOdds"], brand: str | None) -> Fields:
        found: dict[str, Extent] = {}
        taken = list(fields.compatible_products(title))

        def take(field: str, *candidates: Iterable[Extent]) -> None:
            for extent in () if field in found else chain(*candidates):
                if not any(map(extent.overlaps, taken)):
                    found[field] = extent
                    taken.append(extent)
                    return

        take(BRAND, self._given_brands(title, odds[BRAND], brand))
        take("quantity", fields.quantities(title))
        take("pack", fields.packs(title))
        take("size", fields.sizes(title))
        # The lexicon lists `iPhone` and `Nutella` alike, and shops call only the second a brand.
        sub_brands = [e for e in fields.lines(title) if self._level(title, e) >= LIKELY]
        take(MODEL, (e for e in fields.line_models(title) if not any(map(e.overlaps, sub_brands))))
        listed = [*fields.brands(title), *sub_brands]
        take(BRAND, odds[BRAND].believed(partial(self._brand_prior, title, listed)), listed)
        numbered = (e for e in odds[MODEL].believed() if _DIGIT.search(title.text, *e))
        take(MODEL, numbered, fields.models_after_lines(title), fields.named_models(title))
        take("colour", fields.colours(title))
        take(TYPE, fields.types(title), title.nouns, odds[TYPE].believed())
        return Fields(**{field: title.text[start:end] for field, (start, end) in found.items()})

    def _given_brands(self, title: Title, odds: "_SpanOdds", brand: str | None) -> list[Extent]:
        """Find the product's own brand, or else the shop's, of which the tagger picks the best."""
        if brand and (stated := find_phrase(title.words, brand_key(brand))):
            return [title.extent(stated.start, stated.end)]
        known = self._own_brands.find(title.words, LIKELY)
        known.sort(key=lambda phrase: -odds.of(phrase.start, phrase.end))
        return [title.extent(start, end) for start, end, _ in known]

    def _brand_prior(self, title: Title, listed: Sequence[Extent], extent: Extent) -> float:
        if extent in listed:
            return _LEXICON_PRIOR
        if self._level(title, extent):
            return 0.0
        keys = (letters(title.words[at]) for at in title.positions(extent))
        levels = (self._gazetteer.everyday.level(key) for key in keys if len(key) > 1)
        return _EVERYDAY_PRIORS[min(levels, default=-1)]

    def _level(self, title: Title, extent: Extent) -> int:
        return self._gazetteer.levels.get(letters(title.text[extent.start : extent.end]), 0)


class _SpanOdds:
    """The log odds that a run of a title's tokens is a task's one span, against there being none.

    Viterbi could mark two spans, and gives no second choice for when another field has the first.
    """

    def __init__(self, title: Title, task: str, tags: Sequence[str], scores: Floats) -> None:
        self._title, self._least = title, _LEAST_ODDS[task]
        outside = scores[:, tags.index(OUTSIDE.lower())]
        self._begins: list[float] = (scores[:, tags.index(f"b-{task}")] - outside).tolist()
        inside = f"i-{task}"
        continues = scores[:, tags.index(inside)] - outside if inside in tags else outside - np.inf
        self._continues: list[float] = (continues - _TOKEN_COST).tolist()

    def of(self, start: int, end: int) -> float:
        return self._begins[start] + sum(self._continues[start + 1 : end])

    def believed(self, prior: Callable[[Extent], float] = lambda _: 0.0) -> Iterator[Extent]:
        """Yield the spans that are likely enough once `prior` is added, the likeliest first."""
        words, floor = self._title.words, self._least - _LEXICON_PRIOR
        # The tagger has seen no Chinese or Japanese, whose words only the lexicons can find.
        edges = [at for at, word in enumerate(words) if letters(word) and not _UNSPACED.match(word)]
        spans = {
            self._title.extent(start, last + 1): odds
            for number, start in enumerate(edges)
            if self._begins[start] > floor
            for last in edges[number : number + _LONGEST_SPAN]
            if (odds := self.of(start, last + 1)) > floor
        }
        ranked = sorted(((odds + prior(span), span) for span, odds in spans.items()), reverse=True)
        return (span for odds, span in ranked if odds > self._least)
