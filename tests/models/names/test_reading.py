import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import ean

from models.matching.explanation import describe_parsed
from models.names.barcodes import normalise_gtin
from models.names.parser import parse_product, tokenise
from models.product import Product


def meanings(name):
    return [token.meaning for token in tokenise(name)]


def described(name, **fields):
    return describe_parsed(parse_product(Product(name, **fields)))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("WH-1000XM5", "wh1000xm5"),
        ("iPhone5 Blk", "iPhone Five Black"),
        ("iphone13pro", "iPhone 13 Pro"),
        ("Rocky III", "Rocky 3"),
        ("2nd gen", "second generation"),
        ("Galaxy S21+", "Galaxy S21 Plus"),
        ("1/2 lb", "0.5 lb"),
        ("1½ lb", "1 1/2 pounds"),
        ('1-1/4"', "1.25 inch"),
        ("55''", "55 Zoll"),
        ("1,5 l", "1500ml"),
        ("1.500 ml", "1,500 ml"),
        ("0,750 l", "75 cl"),
        ("1,250 kg", "1250 g"),
        ("2TB", "2000 GB"),
        ("6x330ml", "330 ml x 6"),
        ("pack of 6", "6-pk"),
        ("twin pack", "2 Stück"),
        ("W32 L34", "32W x 34L"),
        ("half gallon", "0.5 gal"),
        ("SSD 2 To", "SSD 2TB"),
        ("2e génération", "gen 2"),
        ('2.5\\" drive(s)', "2.5in drives"),
        ("M6x20mm", "M6 x 20 mm"),
        ("Tom &amp; Jerry 55&quot;", 'Tom & Jerry 55"'),
        ("Tom &amp;amp; Jerry", "Tom and Jerry"),
        ("Men’s LEGO®", "mens lego"),
        ("Crème Brûlée Żółta", "creme brulee zolta"),
        ("Cre\u0300me", "Crème"),
        ("ＳＯＮＹ　１２８ＧＢ", "sony 128gb"),
        ("zero\u200bwidth\u00a0space", "zerowidth space"),
        ("negro", "schwarz"),
        ("noir", "чёрный"),
        ("أسود ١٢٨ جيجا", "black 128 GB"),
        ("黑色128GB", "black 128 GB"),
        ("ﾌﾞﾗｯｸ", "black"),
    ],
)
def test_two_spellings_mean_the_same(first, second):
    assert sorted(meanings(first)) == sorted(meanings(second))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2.5 in", "25 in"),
        ("size 5-7", "size 57"),
        ("молоко", "масло"),
        ("мой", "мои"),
        ("バス", "パス"),
        ("茶杯", "茶壶"),
        ("حليب", "حلوى"),
        ("दाल", "दिल"),
        ("Pen&notebook", "Pen ebook"),
    ],
)
def test_nothing_that_matters_is_folded_away(first, second):
    assert meanings(first) != meanings(second)


@pytest.mark.parametrize(
    ("name", "dimension", "values", "unit"),
    [
        ("Flour 1.5kg", "mass", [1500], "g"),
        ("Cola 12 fl. oz.", "volume", [354.88236], "ml"),
        ("Rug 120x170cm", "length", [1200, 1700], "mm"),
        ("Lens 18-55mm", "length", [18, 55], "mm"),
        ("Corsair 2x8GB", "storage", [16], "GB"),
        ("Heater 2kW", "power", [2000], "W"),
        ("B12 500mcg", "dose", [0.5], "mg"),
        ("Advil 100 tablets", "count", [100], ""),
        ("牛奶500毫升", "volume", [500], "ml"),
    ],
)
def test_quantities_are_in_base_units(name, dimension, values, unit):
    found = [(q["dimension"], q["value"], q["unit"]) for q in described(name)["quantities"]]
    assert found == [(dimension, value, unit) for value in values]


@pytest.mark.parametrize(
    "name",
    ["3 in 1 Printer", "3-in-1 Printer", "iPhone 5 in black", "Galaxy 5G", "KX-TG12W", "10x zoom"],
)
def test_what_only_looks_like_a_quantity_is_none(name):
    assert described(name)["quantities"] == []


@pytest.mark.parametrize(
    ("name", "kind", "values"),
    [
        ("Hoodie Blk XL", "size", ["xl"]),
        ("Hoodie Red M", "size", ["m"]),
        ("Runner US 10.5", "size", ["us 10.5"]),
        ("Damen Jacke", "gender", ["women"]),
        ("iPhone 13 Pro Max", "tier", ["pro", "max"]),
        ("Elden Ring Deluxe", "edition", ["deluxe"]),
        ("Pixel 7 (Renewed)", "condition", ["refurbished"]),
        ("Funda para Pixel 7", "for", ["pixel", "7"]),
        ("EOS R6 Body Only", "bundle", ["alone"]),
    ],
)
def test_attributes(name, kind, values):
    assert described(name)["attributes"][kind] == values


def test_a_lone_letter_is_no_size_in_the_middle_of_a_name():
    assert "size" not in described("Canon EF S lens hood")["attributes"]


@pytest.mark.parametrize(
    ("text", "gtin"),
    [
        ("036000291452", "00036000291452"),
        ("36000291452", "00036000291452"),
        ("0036000291452", "00036000291452"),
        ("96385074", "00000096385074"),
        ("0-306-40615-2", "09780306406157"),
        ("080442957X", "09780804429573"),
        ("036000291453", None),
        ("0000000000000", None),
        ("8.12E+11", None),
        ("", None),
    ],
)
def test_barcodes_are_checked_and_padded(text, gtin):
    assert normalise_gtin(text) == gtin


@given(st.from_regex(r"38[0-9]{9,11}", fullmatch=True))
def test_one_check_digit_is_right_and_it_is_that_of_gs1(body):
    valid = [digit for digit in "0123456789" if normalise_gtin(body + digit)]
    assert valid == [ean.calc_check_digit(body)]


def test_barcodes_leave_the_name_and_join_the_field():
    found = described("Tissues ISBN: 978-0-306-40615-7", gtins=("036000291452", "junk"))
    assert found["gtins"] == ["00036000291452", "09780306406157"]
    assert [token["text"] for token in found["tokens"]] == ["tissues"]


def test_a_short_part_number_is_not_taken_for_a_barcode():
    found = described("Pump 96385074")
    assert (found["gtins"], found["codes"]) == ([], ["96385074"])


def test_fields_are_read_as_their_kind():
    attributes = (("Color", "Moonmist"), ("size", "42"), ("Material", "Oak"))
    found = described("Chair", brand="Zyx", mpn="AB-12/3", attributes=attributes)
    assert found["codes"] == ["ab123"]
    assert found["attributes"] == {
        "brand": ["zyx"],
        "colour": ["moonmist"],
        "size": ["42"],
        "attribute": ["material=oak"],
    }
