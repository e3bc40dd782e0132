"""Putting edits together: one that keeps or changes the meaning, then each seller's wording."""

from collections.abc import Iterable, Sequence

from models.matching.alignment import align
from models.names.reader import read, tokenise
from models.names.reading import Reading
from models.product import LabelledPair, Product
from training.synthetic.rewordings import REWORDINGS, describe, reorder, retell
from training.synthetic.variants import DESPITE_PART_NUMBER, VARIANTS, Pair, bundled
from training.synthetic.workshop import (
    SURE_CODE_LENGTH,
    Name,
    Workshop,
    has_part_number,
    has_role,
    written,
)

MATCH_SHARE = 0.45
# An edit made blindly sometimes does the opposite of what was meant.
DOUBT = 0.03
# A seller lists its variants in one wording, and each of them once.
_ONE_SELLER = 0.4
_LONGEST = 14
_ENRICHMENTS = ("colour", "colour", "size", "flavour", "gender", "tier", "edition", "accessory")


def synthetic_pairs(products: Iterable[Product], count: int, seed: int) -> list[LabelledPair]:
    names = [list(read(product).distinct[:_LONGEST]) for product in products]
    names = [name for name in names if len(name) > 1]
    if not names:
        return []
    shop = Workshop(names, seed)
    return [_pair(shop, shop.chance(MATCH_SHARE)) for _ in range(count)]


def _pair(shop: Workshop, match: bool) -> LabelledPair:
    name = _enriched(shop.choice(shop.names), shop)
    left, right = _same_item(name, shop) if match else _different_items(name, shop)
    if match or not shop.chance(_ONE_SELLER):
        left, right = _reworded(left, shop), _reworded(right, shop)
    return LabelledPair(written(left), written(right), match)


def _enriched(name: Name, shop: Workshop) -> Name:
    """Real names seldom hold the words that make pairs hard, and matches must have them too."""
    if shop.chance(0.2):
        name = name[: shop.choice([1, 2, 2, 3, 3, 4, 4, 5])]
    if shop.chance(0.15) and not has_role(name, "number", "code"):
        name = [*name[:2], *tokenise(str(shop.randint(2, 16))), *name[2:]]
    if shop.chance(0.1) and len(name) > 3 and not has_part_number(name):
        name = shop.inserted(name, shop.part_number())
    role = shop.choice(_ENRICHMENTS)
    if shop.chance(0.5) and not has_role(name, role):
        name = shop.inserted(name, shop.value(role))
    return name


def _same_item(name: Name, shop: Workshop) -> Pair:
    if has_part_number(name, SURE_CODE_LENGTH) and shop.chance(0.5):
        return retell(name, shop), retell(name, shop)
    if shop.chance(0.05) and not has_role(name, "accessory", "for"):
        noun = shop.value("accessory")
        return name + noun, noun + shop.spelling("for", "for") + name
    if shop.chance(0.06):
        extra = shop.value("accessory") if shop.chance(0.5) else shop.choice(shop.names)[-3:]
        return bundled(name, extra, shop), bundled(name, extra, shop)
    if len(name) > 3 and shop.chance(0.45 if has_role(name, "quantity", "pack") else 0.2):
        return _in_other_words(name, shop), describe(name, shop) if shop.chance(0.6) else name
    if shop.chance(0.2):
        return describe(name, shop), describe(name, shop) if shop.chance(0.6) else name
    if shop.chance(0.04) and not has_role(name, "pack"):
        return name, name + tokenise(shop.choice(["1 pack", "pack of 1", "single", "standard"]))
    return name, name


def _in_other_words(name: Name, shop: Workshop) -> Name:
    """Another seller orders the name anew, and says what the thing is in words of its own."""
    name = reorder(name, shop)
    for _ in range(shop.randint(1, 3)):
        name = shop.inserted(name, shop.stray_word())
    return name


def _different_items(name: Name, shop: Workshop) -> Pair:
    edits = DESPITE_PART_NUMBER if has_part_number(name, SURE_CODE_LENGTH) else list(VARIANTS)
    while True:
        (edit,) = shop.choices(edits, [VARIANTS[each] for each in edits])
        if (pair := edit(name, shop)) and _differ(pair):
            return pair


def _differ(pair: Sequence[Name]) -> bool:
    return all(pair) and any(side.only for side in align(*map(Reading, pair)))


def _reworded(name: Name, shop: Workshop) -> Name:
    carelessness = shop.choice([0.2, 0.5, 1.0])
    for rewording, chance in REWORDINGS.items():
        if shop.chance(chance * carelessness):
            name = rewording(name, shop) or name
    return name
