"""What a catalogue teaches itself, and the profile in which that is kept."""

import math
from dataclasses import replace

import pytest

from models.context.comparison import RetrievalResult
from models.context.habits import USUAL_PRICE_SPREAD, CatalogueParameters, suggest_entries
from models.context.profile import CatalogueProfile, decode_profile, encode_profile
from models.resolution.clusters import cluster_listings
from models.resolution.linking import link_ranked
from tests.support.market import MARKUP, NOISE_WORD, RIVAL_WORDS, item_of, make_market, unrelated
from tests.support.resolving import make_resolver, outcomes, run_link


@pytest.fixture(scope="module")
def market():
    return make_market(120)


@pytest.fixture(scope="module")
def run(market):
    return run_link(market.offers, market.catalogue)[1]


def test_noise_words_and_abbreviations_are_learnt_with_no_labels(run):
    habits = run.resolver.profile.habits
    assert NOISE_WORD in habits.noise_words
    assert set(habits.abbreviations) == {(short, long) for long, short in RIVAL_WORDS.items()}
    assert habits.vectors is not None


def test_a_word_that_stands_for_another_is_not_called_noise(run):
    assert run.resolver.profile.habits.noise_words == (NOISE_WORD,)


def test_a_word_on_every_offer_is_noise_and_stands_for_nothing(market):
    offers = [
        each._replace(product=each.product._replace(name=f"{each.product.name} dostava"))
        for each in market.offers
        if any(word.upper() in each.product.name for word in RIVAL_WORDS.values())
    ]
    habits = run_link(offers, market.catalogue)[1].resolver.profile.habits
    assert "dostava" in habits.noise_words
    assert set(habits.abbreviations) == {(short, long) for long, short in RIVAL_WORDS.items()}


def test_each_source_has_a_price_level(run):
    levels = run.resolver.profile.habits.price_levels
    assert math.exp(levels["rival"] - levels["ours"]) == pytest.approx(MARKUP, rel=0.02)


def test_prices_in_another_currency_need_no_exchange_rate():
    catalogue, offers = make_market(30)
    in_crowns = [
        each._replace(product=each.product._replace(price=25 * each.product.price, currency="CZK"))
        for each in offers
    ]
    levels = run_link(in_crowns, catalogue)[1].resolver.profile.habits.price_levels
    assert math.exp(levels["rival (CZK)"] - levels["ours"]) == pytest.approx(25 * MARKUP, rel=0.02)


def test_a_shop_whose_level_is_unknown_may_be_as_far_off_as_the_known_ones(run):
    habits = run.resolver.profile.habits
    assert habits.price_spread < 0.1 < habits.unknown_level_spread() <= USUAL_PRICE_SPREAD
    assert replace(habits, price_levels={}).unknown_level_spread() == USUAL_PRICE_SPREAD


@pytest.mark.parametrize(("duplicates", "are_lent"), [(30, False), (300, True)])
def test_a_catalogues_own_duplicates_teach_its_searches_unless_scarce(market, duplicates, are_lent):
    rows = [*market.catalogue, *unrelated(400), *market.offers[:duplicates]]
    learnt = cluster_listings(rows, make_resolver()).run.resolver.profile
    assert (learnt.for_other_task().habits is learnt.habits) == are_lent


def test_stocked_items_are_found_and_their_unstocked_siblings_are_not(market, run):
    links = outcomes(link_ranked(run.ranked(), run.resolver)).items()
    accepted = [item_of(id) == item_of(best) for id, (best, said) in links if said == "match"]
    stocked = {item_of(each.id) for each in market.catalogue}
    assert sum(accepted) >= 0.95 * len(accepted)
    assert sum(accepted) >= 0.9 * sum(item_of(each.id) in stocked for each in market.offers)


def test_a_few_pairs_teach_no_words():
    catalogue, offers = make_market(4)
    habits = run_link(offers, catalogue)[1].resolver.profile.habits
    assert (habits.pairs, habits.noise_words, habits.vectors) == (0, (), None)


def test_an_empty_profile_comes_back_empty():
    profile = decode_profile(encode_profile(CatalogueProfile()))
    assert (profile.calibration, profile.habits.vectors) == (CatalogueProfile().calibration, None)


def test_a_stored_profile_scores_as_it_did():
    catalogue, offers = make_market(150, barcodes=0.9, sloppy=0.5)
    _, run = run_link(offers, catalogue)
    learnt = run.resolver.profile
    assert learnt.calibration.known_pairs > 100
    scorer = learnt.calibration.scorer or run.resolver.model.scorer
    learnt = replace(learnt, calibration=replace(learnt.calibration, scorer=scorer))
    stored = decode_profile(encode_profile(learnt))
    assert encode_profile(stored) == encode_profile(learnt)
    assert replace(stored.calibration, scorer=None) == replace(learnt.calibration, scorer=None)
    assert stored.habits.abbreviations == learnt.habits.abbreviations

    searches = [
        RetrievalResult(offer, [(hit.listing, 1.0) for hit in hits])
        for offer, hits in list(run.ranked())[:50]
    ]
    before, after = (
        [
            hit.verdict.score
            for answer in replace(run.resolver, profile=profile).answers(searches)
            for hit in answer.hits
        ]
        for profile in (learnt, stored)
    )
    assert after == pytest.approx(before, abs=0.005)


def test_a_brand_is_not_called_noise(market):
    def branded(listing, at):
        product = listing.product._replace(name=f"{listing.product.name} Jamnica", brand="Jamnica")
        return listing._replace(product=product) if at % 2 else listing

    catalogue = [branded(each, at) for at, each in enumerate(market.catalogue)]
    habits = run_link(market.offers, catalogue)[1].resolver.profile.habits
    assert habits.noise_words == (NOISE_WORD,)


def test_no_word_is_suggested_both_as_noise_and_as_an_abbreviation():
    one = CatalogueParameters(abbreviations=(("gaz", "gazirano"),))
    other = CatalogueParameters(noise_words=("gaz", "akcija"))
    assert suggest_entries([one, other]).noise == ("akcija",)
