"""What the starter matchers learn from, and how much each part counts."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from random import Random

from models.listing import Listing
from models.matching.conventions import Conventions
from models.matching.identity import share_a_part_number
from models.names.reader import read
from models.product import LabelledPair, Product
from training.lessons import MANY_SHOPS, Course, Lesson, products_of
from training.mining import mine_pairs
from training.starter.public_sets import (
    PAIR_SETS,
    read_offers,
    read_split,
    read_titles,
    split_path,
)
from training.synthetic.foreign import in_a_foreign_tongue
from training.synthetic.pairs import DOUBT, synthetic_pairs

OFFER_PAIRS = 40_000
OFFER_LOOK_ALIKES = 6
SYNTHETIC_PAIRS = 70_000
SYNTHETIC_WEIGHT = 0.35
SIBLING_PAIRS = 8_000
FOREIGN_SHARE = 0.15
TITLES = 50_000
# The rules decide these pairs, so a sample is enough to show the network what a conflict is.
VETOED_SHARE = 0.3
# Each set is weighted as if about this share of its pairs matched, as in the validation files.
MATCH_SHARE = 0.2

_PLAIN = Conventions()


def labelled_course(folder: Path, without: Collection[str] = ()) -> Course:
    names = [name for name in PAIR_SETS if name not in without]
    lessons = [_balanced(read_split(folder, name, "train"), 1.0) for name in names]
    for name in names:
        if split_path(folder, name, "train-extra").exists():
            lessons.append(_balanced(read_split(folder, name, "train-extra"), 0.4))
    offers = mine_pairs(map(_colourless, read_offers(folder, "train")), OFFER_LOOK_ALIKES)
    lessons.append(_balanced(Random(0).sample(offers, min(OFFER_PAIRS, len(offers))), 0.3))
    valid = [read_split(folder, name, "valid") for name in names]
    corpus = products_of([pair for lesson in lessons for pair in lesson.pairs])
    return Course(lessons, valid, corpus, regimen=MANY_SHOPS)


def with_made_pairs(course: Course, folder: Path, seed: int) -> Course:
    random, titles = Random(seed), read_titles(folder)
    lessons = [_thinned(lesson, random) for lesson in course.lessons]
    lessons += [_foreign(lesson, random) for lesson in lessons]
    names = _names_to_edit(titles, course.corpus, random)
    edited = synthetic_pairs(names, SYNTHETIC_PAIRS, seed)
    made = [
        Lesson(edited, SYNTHETIC_WEIGHT, SYNTHETIC_WEIGHT, DOUBT),
        Lesson(_siblings(titles, random), 0, 0.3),
    ]
    lessons += [_thinned(lesson, random) for lesson in made]
    return replace(course, lessons=lessons, corpus=list(dict.fromkeys(course.corpus + names)))


def _colourless(offer: Listing) -> Listing:
    """PriceRunner groups the colours of a model, so its labels hold only for names without them."""
    tokens = read(offer.product).without({"colour"}).tokens
    return offer._replace(product=Product(" ".join(t.text for t in tokens) or offer.product.name))


def _balanced(pairs: list[LabelledPair], weight: float) -> Lesson:
    share = sum(pair.match for pair in pairs) / len(pairs)
    surplus = max(share / (1 - share) / (MATCH_SHARE / (1 - MATCH_SHARE)), 1)
    return Lesson(pairs, weight / surplus, weight)


def _thinned(lesson: Lesson, random: Random) -> Lesson:
    """A match with a conflict is nearly always mislabelled, or from a shop that groups colours."""
    kept = [
        pair
        for pair in lesson.pairs
        if not _PLAIN.conflicts(_PLAIN.align(pair.left, pair.right))
        or (not pair.match and random.random() < VETOED_SHARE)
    ]
    return lesson._replace(pairs=kept)


def _foreign(lesson: Lesson, random: Random) -> Lesson:
    chosen = random.sample(lesson.pairs, int(FOREIGN_SHARE * len(lesson.pairs)))
    return lesson._replace(pairs=[in_a_foreign_tongue(pair, random) for pair in chosen])


def _names_to_edit(titles: list[Product], offers: list[Product], random: Random) -> list[Product]:
    """Mostly titles in the Latin script, with the shops' tidier names among them."""
    usable = [title for title in titles if title.name.isascii() or random.random() < 0.15]
    tidy = [Product(offer.name) for offer in offers if len(offer.name) < 70]
    return random.sample(usable, min(TITLES, len(usable))) + tidy


def _siblings(titles: list[Product], random: Random) -> list[LabelledPair]:
    """Each title has its own barcode, so two that sort together are look-alikes that differ."""
    neighbours = list(pairwise(sorted(titles, key=lambda title: title.name.casefold())))
    random.shuffle(neighbours)
    return list(islice(_distinct(neighbours), SIBLING_PAIRS))


def _distinct(neighbours: list[tuple[Product, Product]]) -> Iterator[LabelledPair]:
    for left, right in neighbours:
        sides = _PLAIN.align(left, right)
        alike = all(0 < len(side.only) <= len(side.shared) for side in sides)
        if alike and not share_a_part_number(sides):
            yield LabelledPair(left, right, False)
