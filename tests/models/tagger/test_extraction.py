"""The fields of titles, by the starter, and the brands that a shop teaches it."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.product import Product
from models.store.starters import read_starter
from models.tagger.extraction import Extractor, Fields, learn_brands
from models.tagger.gazetteer import LIKELY, BrandedName, Gazetteer
from models.tagger.model import Tagger

TAGGER = Tagger(read_starter("titles"))
PIECES = [
    *"xX×*/-.,\"'+%&( ",
    "6",
    "330",
    "ml",
    "W32",
    "L34",
    "for",
    "Sony",
    "ß",
    "½",
    "黑色",
    "\u0301",
]


def extract(name, brand=None, shop=()):
    [fields] = Extractor(TAGGER, learn_brands(shop)).extract([Product(name, brand)])
    return fields


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        (
            "Bosch TWK3A011 Kettle 1.7 L White, 2-pack",
            Fields("Bosch", "Kettle", "TWK3A011", "White", None, "1.7 L", "2-pack"),
        ),
        (
            "Чайник Bosch TWK3A011 1,7 л белый 6шт",
            Fields("Bosch", "Чайник", "TWK3A011", "белый", None, "1,7 л", "6шт"),
        ),
        (
            "李宁跑步鞋黑色42码 2双装",
            Fields("李宁", "跑步鞋", None, "黑色", "42码", None, "2双装"),
        ),
        (
            "ソニー ワイヤレスイヤホン WF-1000XM5 ブラック",
            Fields("ソニー", "イヤホン", "WF-1000XM5", "ブラック"),
        ),
        (
            "Nike Air Max 90 Trainers Black/White UK 9.5",
            Fields("Nike", "Trainers", "Air Max 90", "Black/White", "UK 9.5"),
        ),
        (
            "Apple iPhone 15 Pro Max 256GB",
            Fields("Apple", model="iPhone 15 Pro Max", quantity="256GB"),
        ),
        ("Nutella 400g", Fields("Nutella", quantity="400g")),
        ("Linksys WRT54GL Router", Fields("Linksys", "Router", "WRT54GL")),
        ("iPhone 15 Pro", Fields(model="iPhone 15 Pro")),
        ("Wooden dining table", Fields(type="dining table")),
        ("Case for Apple iPhone 5", Fields(type="Case")),
        ("Blue cotton T-shirt XL", Fields(type="T-shirt", colour="Blue", size="XL")),
        ("?!", Fields()),
        ("\u200b", Fields()),
    ],
)
def test_a_title_gives_its_fields(name, fields):
    assert extract(name) == fields


@pytest.mark.parametrize(
    ("name", "field", "text"),
    [
        ("Lager 6x330ml", "pack", "6"),
        ("Lager 330ml x 24 cans", "pack", "24"),
        ("Lager 330ml x 33", "pack", "33"),
        ("Lager 330ml x 24 cans", "quantity", "330ml"),
        ("Tablete 30/1", "pack", "30/1"),
        ("ספריי 300 מל", "quantity", "300 מל"),
        ("Butter <b>salted</b> &amp; soft ½ lb", "quantity", "½ lb"),
        ("Cream .5 oz", "quantity", ".5 oz"),
        ("Jeans W32 L34", "size", "W32 L34"),
        ("Tyre 205/55 R16 91V", "size", "205/55 R16"),
        ("Desk 120 L x 60 W cm", "size", "120 L x 60 W cm"),
        ('QLED 55" TV', "size", '55"'),
        ("Große Tasse weiß", "colour", "weiß"),
        (unicodedata.normalize("NFD", "Sac doré"), "colour", unicodedata.normalize("NFD", "doré")),
        ("Red Bull orange juice", "colour", None),
        ("Microsoft Office 2007", "brand", "Microsoft"),
        ("Fenwold Apple Juice", "brand", "Fenwold"),
        ("Men's waterproof hiking boots size 10 brown", "brand", None),
    ],
)
def test_a_field_is_the_titles_own_text(name, field, text):
    assert getattr(extract(name), field) == text


@pytest.mark.parametrize("name", ["Fenwold Kettle 1.7 L", "Шампунь Fenwold 250 мл"])
def test_an_unknown_brand_is_found_by_its_place(name):
    assert extract(name).brand == "Fenwold"


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("".join))
def test_fields_are_separate_pieces_of_any_text(name):
    found = [text for text in extract(name) if text is not None]
    assert all(text and text == text.strip() and text in name for text in found)
    assert sum(map(len, found)) <= len(name)


def test_a_shop_teaches_a_brand_however_it_is_spelt():
    name = "Linen napkins quiet-harbour grey"
    assert extract(name).brand != "quiet-harbour"
    assert extract(name, shop=[Product("Tray", "QUIET HARBOUR")]).brand == "quiet-harbour"


def test_a_products_own_brand_wins_only_if_its_name_states_it():
    assert extract("Sony strap by Ostrel", "ostrel").brand == "Ostrel"
    assert extract("Sony strap", "Ostrel").brand == "Sony"


def test_a_shops_placeholders_and_everyday_words_are_no_brands():
    shop = [Product("Generic cable", "Generic"), Product("Fresh soap", "Fresh")]
    shop += [Product(f"Ostrel fresh mint {number}", "Ostrel") for number in range(9)]
    found = learn_brands(shop).find(["generic", "fresh", "Ostrel"], LIKELY)
    assert [phrase.key for phrase in found] == ["ostrel"]


def test_a_gazetteer_survives_storing_and_prefers_the_longer_brand():
    names = [BrandedName(f"{brand} belt", brand) for brand in ("Hugo", "Hugo Boss", "Čakovec")]
    learnt = Gazetteer.learn(names * 5, trusted=False)
    assert Gazetteer.from_arrays(learnt.arrays()) == learnt
    assert [each.key for each in learnt.find(["HUGO", "BOSS", "cakovec"])] == [
        "hugoboss",
        "cakovec",
    ]
