"""Titles as Chinese marketplaces have them: strings of search words, each seller's own choice.

Two titles of one garment share its kind and a few of its traits, and little else. Two of
different garments often share more, because every seller uses the same puffery.
"""

from functools import cache
from random import Random
from typing import NamedTuple

from models.names.lexicon import entries
from models.product import LabelledPair, Product

MATCH_SHARE = 0.3
_TRAITS = 9
_FIRST_IDEOGRAPH, _IDEOGRAPHS = 0x4E00, 20_000


class _Item(NamedTuple):
    goods: str
    gender: str
    traits: list[str]
    own_words: list[str]  # Its maker, its pattern: words that no lexicon has.


def search_word_pairs(count: int, seed: int) -> list[LabelledPair]:
    seller = _Seller(seed)
    return [seller.pair(seller.random() < MATCH_SHARE) for _ in range(count)]


class _Seller(Random):
    def pair(self, match: bool) -> LabelledPair:
        item = self._item()
        other = item if match else self._look_alike(item)
        puffery = self._puffery(self.randint(0, 2 if match else 4))
        return LabelledPair(self._title(item, puffery), self._title(other, puffery), match)

    def _item(self) -> _Item:
        gender = self.choice(["women", "women", "men"])
        own_words = [self._unknown_word() for _ in range(self.randint(1, 4))]
        traits = self.sample(list(_spellings("trait")), _TRAITS)
        return _Item(self.choice(list(_spellings("goods"))), gender, traits, own_words)

    def _look_alike(self, item: _Item) -> _Item:
        other, kept = self._item(), self.randint(0, 4)
        return other._replace(
            goods=self.choice([item.goods, self._akin(item.goods), other.goods, other.goods]),
            gender=item.gender if self.random() < 0.8 else other.gender,
            traits=item.traits[:kept] + other.traits[kept:],
        )

    def _title(self, item: _Item, puffery: list[str]) -> Product:
        goods = [item.goods, self._akin(item.goods), self._akin(item.goods)]
        traits = self.sample(item.traits, self.randint(2, 6))
        traits += self.sample(list(_spellings("trait")), self.randint(0, 2))
        words = [
            *(self._spelled("goods", each) for each in self.sample(goods, self.randint(1, 3))),
            *(self._spelled("gender", item.gender) for _ in range(self.choice([0, 1, 1, 1]))),
            *(self._spelled("trait", trait) for trait in traits),
            *(word for word in item.own_words if self.random() < 0.4),
            *(self._unknown_word() for _ in range(self.randint(0, 3))),
            *puffery,
            *self._puffery(self.randint(0, 4)),
        ]
        self.shuffle(words)
        return Product("".join(words))

    def _akin(self, goods: str) -> str:
        family = goods.partition("/")[0]
        return self.choice([g for g in _spellings("goods") if g.partition("/")[0] == family])

    def _puffery(self, count: int) -> list[str]:
        words = [self._spelled("noise", self.choice(_THEMES)) for _ in range(count)]
        return words + [str(self.randint(2019, 2021))] * (self.random() < count / 10)

    def _unknown_word(self) -> str:
        codes = (self.randrange(_IDEOGRAPHS) for _ in range(self.randint(1, 3)))
        return "".join(chr(_FIRST_IDEOGRAPH + code) for code in codes)

    def _spelled(self, section: str, meaning: str) -> str:
        return self.choice(_spellings(section)[meaning])


_THEMES = ("fashion", "fashion", "style", "flattery", "praise", "seller", "clothes")


@cache
def _spellings(section: str) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for file, found_in, meaning, spelling in entries():
        if (file, found_in) == ("zh", section):
            spellings.setdefault(meaning, []).append(spelling)
    return spellings
