"""The language routes, answered by the shipped models."""

import math
import re
from random import Random
from statistics import fmean
from string import ascii_lowercase

import pytest

WITH_PROBABILITIES = ["bengio", "rnn", "ngram"]
ALL = [*WITH_PROBABILITIES, "cw"]
NAME = "Samsung Galaxy S7 32GB Black"


@pytest.fixture
def ask(shared_client):
    def post(model, route, text, status=200, **more):
        answer = shared_client.post(f"/v1/language/{model}/{route}", json={"text": text, **more})
        assert answer.status_code == status, answer.text
        return answer.json()

    return post


def mean_score(answer):
    return fmean(answer["token_scores"])


@pytest.mark.parametrize("model", ALL)
def test_a_name_scores_above_its_garbled_form(ask, model):
    figure = "score" if model == "cw" else "log_probability"
    true, garbled = (ask(model, "score", text) for text in (NAME, "32GB Galaxy Black Samsung S7"))
    assert true[figure] > garbled[figure]
    assert true["tokens"] == NAME.lower().split()
    assert ("perplexity" in true) == (model != "cw")
    assert (true["unknown"], true["model"]) == ([], {"name": model, "version": 1})


@pytest.mark.parametrize("model", ALL)
@pytest.mark.parametrize(
    "name",
    [NAME, "Fenwold stainless steel kettle 1.7 l", "Čokolada mliječna 100 g", "Шампунь для волос"],
)
def test_a_name_scores_above_random_letters(ask, model, name):
    random = Random(0)
    garbled = re.sub(r"\w", lambda _: random.choice(ascii_lowercase), name)
    assert mean_score(ask(model, "score", name)) > mean_score(ask(model, "score", garbled))


@pytest.mark.parametrize("model", ALL)
def test_a_new_part_number_costs_less_than_a_garbled_word(ask, model):
    numbered, garbled = (ask(model, "score", f"{NAME} {word}") for word in ("KQX7741Z", "KQXVWJHZ"))
    assert numbered["unknown"] == ["kqx7741z"]
    assert mean_score(numbered) > mean_score(garbled)


def test_an_unknown_word_can_be_left_out(ask):
    answer = ask("rnn", "score", "Samsung zzqqx Black", charge_unknown=False)
    samsung, unknown, black, end = answer["token_scores"]
    assert (answer["unknown"], unknown) == (["zzqqx"], None)
    assert answer["log_probability"] == pytest.approx(samsung + black + end)
    assert answer["perplexity"] == pytest.approx(math.exp(-(samsung + black + end) / 3))


@pytest.mark.parametrize("mix", [None, "ngram"])
@pytest.mark.parametrize("model", WITH_PROBABILITIES)
def test_the_next_word_has_the_probability_that_score_gives_it(ask, model, mix):
    words = ask(model, "next", "Hewlett", k=3, mix=mix)["words"]
    scored = ask(model, "score", "Hewlett Packard", mix=mix)
    assert (len(words), words[0]["word"]) == (3, "packard")
    assert words[0]["probability"] == pytest.approx(math.exp(scored["token_scores"][1]), rel=1e-3)


def test_a_mixture_weighs_the_two_probabilities(ask):
    mixed = ask("rnn", "score", NAME, mix="ngram")
    own, other = (math.exp(ask(m, "score", NAME)["token_scores"][2]) for m in ("rnn", "ngram"))
    weight = mixed["mix"]["weight"]
    assert 0.05 < weight < 0.95
    assert math.exp(mixed["token_scores"][2]) == pytest.approx((1 - weight) * own + weight * other)


@pytest.mark.parametrize("model", WITH_PROBABILITIES)
def test_a_missing_word_is_put_back(ask, model):
    candidates = ask(model, "impute", "Samsung S7, 32GB (Black)", k=3)["candidates"]
    found = [(each["position"], each["word"], each["text"]) for each in candidates]
    assert (1, "galaxy", "Samsung galaxy S7, 32GB (Black)") in found
    assert candidates == sorted(candidates, key=lambda each: -each["score"])


@pytest.mark.parametrize("model", ALL)
def test_a_candidate_has_the_score_of_its_text(ask, model):
    for each in ask(model, "impute", "Samsung S7 zzqqx-32GB", k=3)["candidates"]:
        scored = ask(model, "score", each["text"])
        assert scored["tokens"][each["position"]] == each["word"]
        assert sum(filter(None, scored["token_scores"])) == pytest.approx(each["score"], abs=0.01)


def test_an_empty_text_asks_how_a_name_begins(ask):
    assert len(ask("rnn", "next", "")["words"]) == 10


@pytest.mark.parametrize(
    ("model", "route", "text", "more", "code"),
    [
        ("cw", "next", NAME, {}, "wrong_kind"),
        ("cw", "score", NAME, {"mix": "ngram"}, "wrong_kind"),
        ("rnn", "score", NAME, {"mix": "skipgram"}, "wrong_kind"),
        ("skipgram", "score", NAME, {}, "wrong_kind"),
        ("equivalence", "impute", NAME, {}, "wrong_kind"),
        ("rnn", "score", "?!", {}, "no_words"),
        ("rnn", "impute", "a " * 101, {}, "too_long"),
    ],
)
def test_bad_requests(ask, model, route, text, more, code):
    assert ask(model, route, text, status=422, **more)["code"] == code


@pytest.mark.parametrize("route", ["score", "next", "impute"])
def test_an_over_long_text_is_refused(ask, route):
    assert "too long" in ask("rnn", route, "a" * 1001, status=422)["detail"]


@pytest.mark.parametrize("model", ["bengio", "rnn", "cw", "skipgram"])
def test_every_table_answers_the_vector_routes(shared_client, model):
    address = f"/v1/vectors/{model}"
    near = shared_client.get(f"{address}/neighbours", params={"word": "Black", "k": 20}).json()
    assert "white" in [each["word"] for each in near["neighbours"]]
    embedded = shared_client.post(f"{address}/embed", json={"texts": ["black zzqqx"]}).json()
    assert embedded["unknown"] == ["zzqqx"] and any(embedded["vectors"][0])


@pytest.mark.parametrize(
    ("word", "kindred"),
    [("sofa", "armchair"), ("Kettle", "teapot"), ("sofabed", "couch"), ("чайник", "кофеварка")],
)
def test_a_shop_word_has_kindred_neighbours(shared_client, word, kindred):
    near = shared_client.get("/v1/vectors/products/neighbours", params={"word": word}).json()
    assert kindred in [each["word"] for each in near["neighbours"]]


def test_the_ngram_has_no_vectors(shared_client):
    assert shared_client.get("/v1/vectors/ngram/neighbours?word=red").json()["code"] == "wrong_kind"


def test_models_with_different_vocabularies_are_not_mixed(run, tmp_path):
    (tmp_path / "text.txt").write_text("one two three\n" * 3)
    assert run("train", "ngram", tmp_path / "text.txt", "--name", "mine").code == 0
    outcome = run("evaluate", "rnn", tmp_path / "text.txt", "--mix", "mine")
    assert "vocabularies differ" in outcome.err
