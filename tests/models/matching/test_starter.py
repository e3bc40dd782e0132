from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.kinds import load_model
from models.matching.verdict import Thresholds
from models.names.parser import token_strings
from models.product import Product
from models.store.starters import read_starter
from tests.support.names import products

UPC, EAN, OTHER_EAN = "036000291452", "0036000291452", "4006381333931"


@pytest.mark.parametrize(
    ("same", "others"),
    [
        (
            ["iPhone 5 Black", "iPhone Five Blk", "i Phone 5 Bk"],
            ["iPhone 5 White", "iPhone Four Blk", "Case for iPhone 5 Black"],
        ),
        (
            ["ThinkPad 13 Silver", "Think Pad Thirteen Slvr", "Lenovo ThinkPad 13 silver"],
            ["ThinkPad 13 Red", "ThinkPad Twelve Slvr", "Charger for ThinkPad 13 Silver"],
        ),
        (
            ["Zorblat Mixer 3 Green", "Zor Blat Mixer Three Grn", "Green Zorblat Mixer III"],
            ["Zorblat Mixer 3 Pro Green", "Zorblat Mixer Two Grn", "Lid for Zorblat Mixer 3 Green"],
        ),
    ],
)
def test_spellings_match_each_other_and_no_variant(judge, same, others):
    assert [pair for pair in combinations(same, 2) if not judge(*pair).match] == []
    assert [pair for pair in product(same, others) if judge(*pair).match] == []


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Makita DHP482 18V", "Makita DHP482 18V battery"),
        ("Dove Hand Wash 250ml", "Dove Hand Wash Refill 250ml"),
        ("Nestle Spring Water 1L", "Nestle Drinking Water 1L"),
        ("Hanes hoodie black 2X", "Hanes hoodie black 2 pack"),
        ("Acuvue Oasys -2.50", "Acuvue Oasys +2.50"),
    ],
)
def test_near_namesakes_are_not_accepted(judge, left, right):
    assert judge(left, right).decision != "match"


def test_the_sign_of_a_lens_is_a_conflict(judge):
    assert judge("Acuvue Oasys -2.50", "Acuvue Oasys +2,50 D").reason == "conflict"


def test_blk_is_near_black_and_white_is_not(matcher):
    vectors = matcher.vectors
    assert "blk" in [neighbour.word for neighbour in vectors.neighbours("black")]
    assert vectors.similarity("black", "blk") >= vectors.similarity("black", "white") + 0.3


@settings(max_examples=50)
@given(products)
def test_any_product_matches_itself(judge, listing):
    assert judge(listing, listing).decision == "match"


@settings(max_examples=40)
@given(st.lists(st.tuples(products, products), min_size=1, max_size=5))
def test_a_verdict_is_the_same_reversed_and_in_a_batch(matcher, judge, pairs):
    for (left, right), batched in zip(pairs, matcher.predict(pairs), strict=True):
        mirrored = judge(right, left)
        assert 0 <= batched.score <= 1
        assert batched == judge(left, right)
        assert (mirrored.score, mirrored.decision) == (batched.score, batched.decision)


def test_a_difference_at_the_end_of_a_long_name_is_seen(judge):
    stem = " ".join(f"word{number}x" for number in range(100))
    assert judge(f"{stem} black", f"{stem} white").reason == "conflict"


def test_names_of_punctuation_alone_are_not_all_the_same(judge):
    assert not judge("???", "!!!").match


def test_a_vendor_in_common_does_not_make_products_alike(judge):
    lamp, couch = (Product(name, brand="Company 123") for name in ("Floor Lamp", "Striped Couch"))
    assert judge(lamp, couch) == judge(lamp.name, couch.name)
    assert not judge(lamp, couch).match


def test_an_ignored_kind_is_removed_before_scoring(judge):
    verdict = judge("iPhone 5 Black", "iPhone 5 White", ignore=["colour"])
    assert (verdict.match, verdict.conflicts) == (True, ())


def test_a_conflict_denies_the_match_at_any_threshold(judge):
    verdict = judge("iPhone 5 Black", "iPhone 5 White", thresholds=Thresholds(0, 0, 0))
    assert (verdict.match, verdict.decision, verdict.reason) == (False, "no_match", "conflict")


@pytest.mark.parametrize(
    ("left", "right", "gtin", "match", "decision"),
    [
        ("Tissues", "Mouchoirs blancs", EAN, True, "match"),
        ("Tissues Blue", "Tissues White", EAN, False, "review"),
        ("Tissues 2 pack", "Tissues 12 pack", EAN, False, "review"),
        ("Tissues", "Tissues pack of 3", EAN, False, "review"),
        ("Kettle", "Kettle refurbished", EAN, False, "review"),
        ("Soft Tissues", "Soft Tissues", OTHER_EAN, False, "review"),
        ("Soft Tissues", "Garden Hose", OTHER_EAN, False, "no_match"),
    ],
)
def test_barcodes_decide_before_names(judge, left, right, gtin, match, decision):
    verdict = judge(Product(left, gtins=(UPC,)), f"{right} {gtin}")
    assert (verdict.match, verdict.decision, verdict.reason) == (match, decision, "gtin")


def test_the_evidence_is_what_moved_the_score(judge):
    explained = judge("Acme Mixer 3 Pro", "Acme Mixer 3 free shipping", explain=True)
    tier = next(each for each in explained.evidence if each.name == "one_sided_tier")
    assert tier.detail == "Only one of them says “pro”."
    without = judge("Acme Mixer 3", "Acme Mixer 3 free shipping").score
    log_odds = [np.log(score / (1 - score)) for score in (explained.score, without)]
    assert tier.weight == pytest.approx(log_odds[0] - log_odds[1], abs=0.2)
    assert tier.weight < -1


def test_a_conflict_leads_the_evidence(judge):
    first = judge("Pixel 7 128GB", "Pixel 7 256GB", explain=True).evidence[0]
    assert (first.name, first.weight < 0) == ("storage_conflict", True)
    assert "“128 gb” and “256 gb”" in first.detail


def test_averaged_is_exactly_the_sigmoid_of_two_mean_vectors():
    trained = read_starter("averaged")
    names = ("Canon camera black", "Canon digital camera white")
    rows = [[trained.table.words.index(word) for word in token_strings(name)] for name in names]
    left, right = (trained.table.vectors[side].astype(float).mean(axis=0) for side in rows)
    (verdict,) = load_model(trained).predict([tuple(map(Product, names))])
    assert verdict.score == pytest.approx(1 / (1 + np.exp(-left @ right)), abs=1e-4)
