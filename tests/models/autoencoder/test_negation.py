"""Which pairs of texts contradict each other, and what that does to a paraphrase score."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.autoencoder.model import THRESHOLD, Autoencoder, paraphrase_score, words_of
from models.autoencoder.negation import contradict, read_statements
from models.store.starters import read_starter

LONG = "According to the leaflet that came in the box with the charger last week, the phone is {}"

DENIED = [
    ("The phone is not waterproof", "The phone is waterproof"),
    ("The phone isn\N{RIGHT SINGLE QUOTATION MARK}t waterproof", "The phone is waterproof"),
    ("It doesnt fit", "It fits"),
    ("You cannot wash it", "You can wash it"),
    ("It won't shrink", "It will shrink"),
    ("The battery never overheats", "The battery overheats"),
    ("The box has no charger", "The box has a charger"),
    ("Coffee without milk", "Coffee with milk"),
    ("Nobody likes this kettle", "Everybody likes this kettle"),
    ("They aren't there", "They are there"),
    ("He didn't buy the car", "He bought the car"),
    ("The phone is not water resistant", "The phone is waterproof"),
    ("It is not just a toy", "It is just a toy"),
    ("Unsalted butter 250 g", "Salted butter 250 g"),
    ("Non-stick frying pan", "Stick frying pan"),
    ("Wireless optical mouse", "Wired optical mouse"),
    ("Sleeveless summer dress", "Summer dress with sleeves"),
    ("Sugar-free chewing gum", "Chewing gum with sugar"),
    ("This bread is free from gluten", "This bread contains gluten"),
    ("The case is incompatible with it", "The case is compatible with it"),
    ("I dislike this colour", "I like this colour"),
    ("The phone is not unlocked", "The phone is unlocked"),
    ("It is not impossible", "It is not possible"),
    ("The phone is cheap but not waterproof", "The phone is waterproof but not cheap"),
    ("Tea with milk, no sugar", "Tea with sugar, no milk"),
    ("The phone is not waterproof", "The phone is not cheap"),
    ("I can't live without it", "I can live without it"),
    ("The item is out of stock", "The item is in stock"),
    ("Price excluding VAT", "Price including VAT"),
    ("Price excl. VAT", "Price incl. VAT"),
    ("Kettle w/o filter", "Kettle w/ filter"),
    ("Zero sugar cola", "Cola with sugar"),
    ("Das Telefon ist nicht wasserdicht", "Das Telefon ist wasserdicht"),
    ("Le téléphone n'est pas étanche", "Le téléphone est étanche"),
    ("Yogur natural sin azúcar", "Yogur natural con azúcar"),
    ("O telefone não é novo", "O telefone é novo"),
    (LONG.format("not waterproof"), LONG.format("waterproof")),
]
AGREED = [
    ("The phone isn't waterproof", "The phone is not waterproof"),
    ("You can't wash it", "You cannot wash it"),
    ("The box has no charger", "The box doesn't have a charger"),
    ("Sugar-free chewing gum", "Chewing gum without sugar"),
    ("Sugarless gum", "Sugar free gum"),
    ("The butter is unsalted", "The butter is not salted"),
    ("The phone is not unlocked", "The phone is locked"),
    ("The work is not without merit", "The work has merit"),
    ("It is not true that the phone is not waterproof", "The phone is waterproof"),
    ("The phone is not only cheap but also small", "The phone is cheap and small"),
    ("The phone is waterproof, isn't it?", "The phone is waterproof"),
    ("Chanel No. 5 perfume", "Chanel 5 perfume"),
    ("Batteries are excluded", "Batteries are not included"),
    ("The item is out of stock", "The item is not in stock"),
    ("Yogur natural sin azúcar", "Yogur sin azúcar, natural"),
    ("Stainless steel pan", "Steel pan, stainless"),
    ("School uniform, blue", "Blue school uniform"),
    ("Blue kettle, free shipping", "Free shipping: blue kettle"),
    (LONG.format("waterproof, and I did not test it"), LONG.format("waterproof")),
]


@pytest.fixture(scope="module")
def starter():
    return Autoencoder(read_starter("autoencoder"))


def scores(model, left, right):
    pair = words_of(left), words_of(right)
    return [paraphrase_score(model, *pair), paraphrase_score(model, *reversed(pair))]


@pytest.mark.parametrize(("left", "right"), DENIED)
def test_a_text_is_no_paraphrase_of_its_negation(starter, left, right):
    assert contradict(*read_statements(words_of(left), words_of(right)), starter.are_alike)
    assert max(scores(starter, left, right)) < THRESHOLD


@pytest.mark.parametrize(("left", "right"), AGREED)
def test_texts_that_negate_the_same_things_are_paraphrases(starter, left, right):
    assert min(scores(starter, left, right)) >= THRESHOLD


@pytest.mark.parametrize("settings", [{"training": {}}, {"training": {"negation": False}}])
def test_a_version_without_the_setting_scores_by_overlap_alone(starter, settings):
    model = Autoencoder(replace(starter.trained, settings=settings))
    assert min(scores(model, *DENIED[0])) >= THRESHOLD


CUES = "not no isn t free non un less never without it is that true only but wire wireless unwired"
texts = st.lists(st.sampled_from(CUES.split()), min_size=1, max_size=16)


@given(texts, texts)
def test_any_heap_of_cues_is_scored_alike_both_ways_and_agrees_with_itself(starter, left, right):
    forth, back = scores(starter, " ".join(left), " ".join(right))
    assert 0 <= forth <= 1 and forth == pytest.approx(back, abs=1e-5)
    assert paraphrase_score(starter, left, left) == 1
