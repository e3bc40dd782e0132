import pytest

from models.names.parsed import ParsedProduct
from models.names.parser import ParseCache, parse_cache_key, parse_product, parse_products, tokenise
from models.product import Product


def test_a_batch_reads_each_distinct_product_once_and_keeps_its_order():
    known, new = Product("Steel kettle"), Product("Brass kettle")
    branded = Product("Brass kettle", brand="Zorbit")
    before = parse_product(known)

    readings = parse_products([new, known, branded, new])

    assert readings[1] is before
    assert readings[0] is readings[3] is parse_product(new)
    assert [readings[at].compact for at in (0, 2)] == ["brasskettle", "zorbitbrasskettle"]


def test_a_batch_takes_the_same_steps_as_a_single_text():
    names = ["Jeans W32 L34 space grey", "Cola pack of 6, 12 fl oz", "iPad 2nd gen 8 GB RAM"]

    readings = parse_products([Product(name) for name in names])

    assert [list(reading.tokens) for reading in readings] == list(map(tokenise, names))


@pytest.mark.parametrize("words", [3, 200])
def test_the_first_word_of_a_meaning_stands_for_it_in_a_name_of_any_length(words):
    codes = " ".join(f"zq{number}k" for number in range(words))
    reading = parse_product(Product(f"blk {codes} black {codes}"))
    black, white = tokenise("schwarz, white")

    assert " ".join(token.text for token in reading.distinct) == f"blk {codes}"
    assert reading.find_synonym(black).text == "blk"
    assert reading.find_synonym(white) is None


def test_long_listings_take_more_room_and_those_in_use_stay():
    recent, reading = ParseCache(characters=1000), ParsedProduct([])
    for key in ("in use", "idle"):
        recent.keep(key, reading)

    for number in range(6):
        long = Product(str(number), attributes=(("note", "x" * 500),))
        recent.keep(parse_cache_key(long), reading)
        assert recent.get("in use") is reading

    assert recent.get("idle") is None
