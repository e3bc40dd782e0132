"""What an unknown word pays for its spelling."""

import math
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.kinds import load_model
from models.language import spelling
from models.language.settings import NgramSettings
from models.language.spelling import SpellingModel, discount_part_numbers
from models.language.words import plain_words
from tests.support.texts import NAMES
from training.language.train import train_on_text

FLAT = math.log(100)


@pytest.fixture(scope="module")
def trained():
    return load_model(train_on_text("ngram", NAMES, NgramSettings(order=2)))


def test_the_probabilities_of_all_spellings_add_up(monkeypatch):
    monkeypatch.setattr(spelling, "_ALPHABET", 3)  # Two letters, and the end.
    model = SpellingModel(["a", "ab", "ba", "b", "abba"])
    words = ("".join(letters) for length in range(12) for letters in product("ab", repeat=length))
    assert 0.999 < sum(math.exp(-model.cost(word)) for word in words) <= 1


def test_a_likely_spelling_costs_less():
    model = SpellingModel(["kettle", "bottle", "settee", "mettle"])
    assert model.cost("settle") < model.cost("eltets") < model.cost("qxzvwy")


@pytest.mark.parametrize(
    ("text", "costs", "due"),
    [
        ("kettle zq81x", {"zq81x": 30}, {"zq81x": FLAT}),
        ("kettle zqxvw", {"zqxvw": 30}, {"zqxvw": 30}),
        ("kettle z9", {"z9": 2}, {"z9": 2}),
        ("KQX-7741/B", {"kqx": 10, "7741": 30}, {"kqx": FLAT / 4, "7741": FLAT * 3 / 4}),
        ("zq81 xk92", {"zq81": 20, "xk92": 30}, {"zq81": 20, "xk92": FLAT}),
        ("a red kettle zq81 xk92", {"zq81": 20, "xk92": 30}, {"zq81": FLAT, "xk92": FLAT}),
        ("壶1", {"壶": 20}, {"壶": 20}),
    ],
)
def test_only_a_few_part_numbers_pay_the_flat_cost(text, costs, due):
    assert discount_part_numbers(costs, text, plain_words) == pytest.approx(due)


@given(st.text(max_size=40), st.integers(1, 25))
def test_any_text_has_a_finite_perplexity(trained, text, times):
    scored = trained.score(f"acme {text * times}")
    assert len(scored.scores) == len(scored.words) + 1
    assert max(scored.scores) < 0 and math.isfinite(scored.perplexity)


def test_a_newly_trained_model_charges(trained):
    assert trained.score("qx" * 500).mean < trained.score("qxzv").mean < trained.score("acme").mean
