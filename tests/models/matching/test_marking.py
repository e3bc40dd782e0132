"""Marking, in a name as it was written, the words that another listing does not say."""

from random import Random

import pytest

from models.matching.explanation import as_read, mark_differences
from models.matching.matcher import Conventions
from models.product import Product


def pieces(name, other, brand=None):
    pair = as_read(Conventions().align(Product(name, brand), Product(other)))
    return mark_differences(name, pair.left)


def bracketed(found):
    return "".join(f"[{each.text}]" if each.differs else each.text for each in found)


@pytest.mark.parametrize(
    ("name", "other", "expected"),
    [
        ("KT-170 Kettle 1.7 L Black", "kettle KT170 1700ml White", "KT-170 Kettle 1.7 L [Black]"),
        ("Kettle 1,5 l (Blk)", "Black kettle 2 l", "Kettle [1,5 l] (Blk)"),
        ("Marmun Pšenično pivo", "PIVO MARMUN", "Marmun [Pšenično] pivo"),
        ("Straße Cafe\u0301 mug", "STRASSE mug", "Straße [Cafe\u0301] mug"),
        ("🍵 Чай Лисма крепкий", "ЛИСМА чай", "🍵 Чай Лисма [крепкий]"),
    ],
)
def test_only_what_differs_in_meaning_is_marked(name, other, expected):
    assert bracketed(pieces(name, other)) == expected


@pytest.mark.parametrize(
    ("name", "brand", "expected"),
    [
        ("MARA MARAKUJA 1.5L", "MARA", "[MARA] MARAKUJA 1.5L"),
        ("GAZ MARAKUJA MARA 1.5L", "Mara d.o.o.", "[GAZ] MARAKUJA [MARA] 1.5L"),
        ("MARAKUJA 1.5L", "Mara", "MARAKUJA 1.5L"),
    ],
)
def test_a_brand_field_marks_no_part_of_another_word(name, brand, expected):
    assert bracketed(pieces(name, "marakuja 1,5 l", brand)) == expected


def test_a_word_of_a_shared_phrase_is_not_marked():
    assert bracketed(pieces("COCA CO. 1 L", "Coca Cola 1L", "Coca-Cola")) == "COCA [CO]. 1 L"


def test_the_pieces_of_any_name_spell_it_and_none_differs_from_itself():
    random, signs = Random(0), "ab 12,.-x×ßİﬁ½™ёж水壶ש\u0301<&;😀"
    for _ in range(300):
        name, other = ("".join(random.choices(signs, k=random.randint(1, 20))) for _ in range(2))
        assert "".join(each.text for each in pieces(name, other)) == name
        assert not any(each.differs for each in pieces(name, name))
