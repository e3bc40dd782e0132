import json
import sys
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.matching.explanation import describe_parsed
from models.names.parser import parse_product
from models.names.text import normalise_name
from models.product import MAX_NAME_LENGTH, Product
from tests.support.names import listing_text


@settings(max_examples=300)
@given(st.text(max_size=80) | listing_text)
def test_any_text_reads_to_plain_json_with_something_in_it(name):
    reading = parse_product(Product(name))
    json.dumps(describe_parsed(reading), allow_nan=False)
    assert reading.tokens or reading.gtins


@given(listing_text)
def test_case_and_unicode_form_do_not_matter(name):
    tokens = [
        parse_product(Product(f"a {form}")).tokens
        for form in (name, normalize("NFD", name.upper()))
    ]
    assert tokens[0] == tokens[1]


def calls_to_read(name):
    """Work is counted in calls, as a clock would make the test flaky."""
    calls = []
    sys.setprofile(lambda *event: calls.append(None))
    try:
        parse_product(Product(name))
    finally:
        sys.setprofile(None)
    return len(calls)


@pytest.mark.parametrize(
    "unit",
    ["1", "1 ", "1.", "1,0", "1-", "1x", "1 x ", "1/2 ", "a", "a1", "a-", "for ", "黑", "ア", "&"],
)
def test_work_grows_no_faster_than_the_name(unit):
    parse_product(Product("warm up 黑"))
    short, long = (unit * (length // len(unit)) for length in (250, MAX_NAME_LENGTH))
    assert calls_to_read(long) < 5 * calls_to_read(short)


@pytest.mark.parametrize(
    "unit", ["1", "1.", "1,", "1-", "1a", "a1-", "1/2", "1.1a", "bcd", "aeb", "ア"]
)
@pytest.mark.parametrize("ending", ["", "-z!", "-1mm"])
def test_no_pattern_backtracks_without_end(unit, ending):
    """At ten times the length limit, a pattern that was cubic would not finish."""
    assert parse_product(Product(unit * (10 * MAX_NAME_LENGTH // len(unit)) + ending)).tokens


@given(st.text(st.characters(max_codepoint=0x24F), max_size=20))
def test_latin_text_is_folded_alike_beside_another_script(latin):
    assert normalise_name(f"{latin} 茶") == f"{normalise_name(latin)} 茶"
