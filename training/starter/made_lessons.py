"""The starter's synthetic lessons, which teach what the labelled sets do not."""

from collections.abc import Iterator
from itertools import islice, pairwise
from random import Random

from models.matching.conventions import Conventions
from models.matching.identity import share_a_part_number
from models.product import LabelledPair, Product
from training.lessons import Lesson
from training.synthetic.fields import with_part_numbers
from training.synthetic.foreign import in_a_foreign_tongue
from training.synthetic.namesakes import namesake_pairs
from training.synthetic.pairs import DOUBT, synthetic_pairs
from training.synthetic.search_words import search_word_pairs
from training.word_counts import count_words

TITLES = 60_000
EDITED_PAIRS, EDITED_WEIGHT = 70_000, 0.35
SEARCH_WORD_PAIRS, SEARCH_WORD_WEIGHT = 12_000, 0.6
SIBLING_PAIRS, SIBLING_WEIGHT = 8_000, 0.3
FOREIGN_SHARE, PART_NUMBER_SHARE = 0.2, 0.25
NAMESAKES, NAMESAKE_MATCH_WEIGHT = 1_500, 0.3
# A word of more than this share of all names describes things, and names no range.
COMMON_SHARE = 0.0006


def names_to_edit(titles: list[Product], offers: list[Product], random: Random) -> list[Product]:
    """Mostly titles in the Latin script, with the shops' tidier names among them."""
    usable = [title for title in titles if title.name.isascii() or random.random() < 0.15]
    tidy = [offer for offer in offers if len(offer.name) < 70]
    return random.sample(usable, min(TITLES, len(usable))) + tidy


def made_lessons(names: list[Product], titles: list[Product], seed: int) -> list[Lesson]:
    edited = synthetic_pairs(names, EDITED_PAIRS, seed)
    stuffed = search_word_pairs(SEARCH_WORD_PAIRS, seed)
    return [
        Lesson(edited, EDITED_WEIGHT, EDITED_WEIGHT, DOUBT),
        Lesson(stuffed, SEARCH_WORD_WEIGHT, SEARCH_WORD_WEIGHT, DOUBT),
        Lesson(_siblings(titles, Random(seed)), 0, SIBLING_WEIGHT),
    ]


def common_words(names: list[Product]) -> set[str]:
    return {word for word, count in count_words(names).items() if count > COMMON_SHARE * len(names)}


def retold(lesson: Lesson, common: set[str], random: Random) -> list[Lesson]:
    """Some of a lesson's pairs, as other shops would have written them."""
    foreign, numbered = (
        random.sample(lesson.pairs, int(share * len(lesson.pairs)))
        for share in (FOREIGN_SHARE, PART_NUMBER_SHARE)
    )
    stated = (with_part_numbers(pair, random) for pair in numbered if not pair.left.mpn)
    matches = [pair for pair in lesson.pairs if pair.match]
    namesakes = namesake_pairs(random.sample(matches, min(NAMESAKES, len(matches))), common, random)
    return [
        Lesson(namesakes, NAMESAKE_MATCH_WEIGHT * lesson.other_weight, lesson.other_weight),
        lesson._replace(pairs=[in_a_foreign_tongue(pair, random) for pair in foreign]),
        lesson._replace(pairs=list(filter(None, stated))),
    ]


def _siblings(titles: list[Product], random: Random) -> list[LabelledPair]:
    """Each title has its own barcode, so two that sort together are look-alikes that differ."""
    neighbours = list(pairwise(sorted(titles, key=lambda title: title.name.casefold())))
    random.shuffle(neighbours)
    return list(islice(_distinct(neighbours), SIBLING_PAIRS))


def _distinct(neighbours: list[tuple[Product, Product]]) -> Iterator[LabelledPair]:
    plain = Conventions()
    for left, right in neighbours:
        sides = plain.align(left, right)
        alike = all(0 < len(side.only) <= len(side.shared) for side in sides)
        if alike and not share_a_part_number(sides):
            yield LabelledPair(left, right, False)
