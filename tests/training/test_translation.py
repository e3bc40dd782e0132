"""Fitting the map, on made-up languages whose true map is known, and on the starter's tables."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.jobs.kinds import installed_kinds
from app.jobs.worker import Worker
from models.kinds import load_model, training_settings
from models.translation import centred, l2_normalise, translation_metrics
from models.version import EmbeddingTable
from tests.support.admin import as_admin
from training.translation import choose_cut, train_translation

RANDOM = np.random.default_rng(0)
PAIRS = [(f"s{n}", f"t{n}") for n in range(300)]
SOURCE = EmbeddingTable(tuple(s for s, _ in PAIRS), RANDOM.normal(size=(300, 8)))
# The target has more dimensions, and some noise.
ROTATED = SOURCE.vectors @ np.linalg.qr(RANDOM.normal(size=(10, 8))).Q.T
TARGET = EmbeddingTable(tuple(t for _, t in PAIRS), ROTATED + RANDOM.normal(0, 0.1, (300, 10)))
X, Z = centred(l2_normalise(SOURCE.vectors)), centred(l2_normalise(TARGET.vectors))


def trained(pairs, valid=None, **values):
    settings = training_settings("translation", values)
    return train_translation(SOURCE, TARGET, pairs, settings, valid=valid)


def precision(model):
    return translation_metrics(load_model(model), PAIRS[100:])["precision_at_1"]


def test_least_squares_minimises_the_error_over_all_the_pairs():
    model = trained([*PAIRS[:100], ("s1", "none")], orthogonal=False, retrieval="cosine")
    assert np.allclose(model.arrays["map"], np.linalg.lstsq(X[:100], Z[:100])[0], atol=1e-3)
    assert (model.metrics["pairs"], model.metrics["unusable_pairs"]) == (100, 1)
    [answer] = load_model(model).translate(["s200"], 3)
    assert all(each.similarity == each.cosine for each in answer.candidates)


def test_an_orthogonal_map_translates_unseen_words_in_the_order_of_csls():
    model = trained(PAIRS[:100])
    matrix = model.arrays["map"]
    assert np.allclose(matrix @ matrix.T, np.eye(8), atol=1e-4) and precision(model) > 0.95

    cosines = l2_normalise(X @ matrix) @ Z.T
    csls = 2 * cosines[200] - np.sort(cosines, axis=0)[-10:].mean(axis=0)
    [answer] = load_model(model).translate(["s200"], 10)
    assert [each.word for each in answer.candidates] == [f"t{n}" for n in np.argsort(-csls)[:10]]
    assert [*np.argsort(-csls)[:10]] != [*np.argsort(-cosines[200])[:10]]


def test_later_epochs_make_up_for_a_dictionary_that_is_half_wrong():
    pairs = PAIRS[:20] + [(f"s{n}", f"t{n + 1}") for n in range(20, 40)]
    assert precision(trained(pairs, PAIRS[50:100], epochs=4)) > precision(trained(pairs)) + 0.1


def test_a_word_that_the_other_language_lacks_gets_a_poor_translation():
    """The held-out words are those from 100 to 200, and every other target is scrambled."""
    vectors = TARGET.vectors.copy()
    vectors[101::2] = np.random.default_rng(1).normal(size=(100, 10))
    target, settings = EmbeddingTable(TARGET.words, vectors), training_settings("translation", {})
    model = train_translation(SOURCE, target, PAIRS[:100], settings, valid=PAIRS[100:200])
    assert model.metrics["precision_if_poor"] < 0.2 < 0.8 < model.metrics["precision_if_not_poor"]
    poor = [each.poor for each in load_model(model).translate(SOURCE.words[200:], 1)]
    assert np.mean(poor[::2]) < 0.2 < 0.8 < np.mean(poor[1::2])


def test_too_few_held_out_words_leave_poor_unsaid():
    known, unknown = load_model(trained(PAIRS[:50])).translate(["s200", "none"], 1)
    assert (known.poor, unknown.poor) == (None, True)


@given(st.lists(st.tuples(st.integers(-4, 4), st.booleans()), min_size=1))
def test_no_cut_makes_fewer_mistakes_than_the_chosen_one(marked):
    quarters, is_right = map(np.array, zip(*marked, strict=True))
    similarities = quarters / 4

    def mistakes(cut):
        return np.sum((similarities < cut) == is_right)

    assert mistakes(choose_cut(similarities, is_right)) == min(map(mistakes, [*similarities, 2]))


@pytest.fixture
def dictionary(services):
    """What the starter makes of its commonest words."""
    starter = services.models.get("translation").model
    answers = starter.translate(starter.vectors.table.words[:400], 1)
    return "".join(f"{each.word}\t{each.candidates[0].word}\n" for each in answers)


def test_a_job_maps_one_stored_table_to_another(make_client, services, dictionary):
    admin = as_admin(make_client)
    order = {"kind": "translation", "settings": {"source": "skipgram", "max_words": 2000}}
    assert admin.post("/v1/admin/training-jobs", json=order).json()["code"] == "no_pairs"
    dataset = admin.post("/v1/admin/datasets", files={"file": ("en-es.tsv", dictionary)}).json()
    assert (dataset["contents"], dataset["rows"]) == ("dictionary", 400)
    missing = {"kind": "translation", "settings": {"target": "none"}}
    assert admin.post("/v1/admin/training-jobs", json=missing).status_code == 404

    started = admin.post("/v1/admin/training-jobs", json=order)
    assert Worker(services, installed_kinds()).run_next()
    result = admin.get(started.headers["location"]).json()["result"]
    assert not result["activated"] and result["gate"]["active"]["merit"] == 1
    answer = admin.post("/v1/translate", json={"words": ["father"], "version": 2}).json()
    assert "padre" in [each["word"] for each in answer["translations"][0]["candidates"]]


def test_the_commands_train_and_evaluate(run, tmp_path, dictionary):
    (path := tmp_path / "words.tsv").write_text(dictionary)
    outcome = run("train", "translation", path, "--name=mine", "--set=max_words=1500")
    assert json.loads(outcome.out)["metrics"]["pairs"] > 300
    figures = json.loads(run("evaluate", "mine", path, "--json").out)
    assert figures["words"] == 400 and figures["precision_at_1"] > 0.8

    path.write_text("perro\tdog\ngato\tcat\n")
    assert "source's words first" in run("train", "translation", path).err
    assert "source's words first" in run("evaluate", "mine", path).err


def test_an_empty_dictionary_is_called_empty(run, tmp_path):
    (path := tmp_path / "words.tsv").write_text("\n")
    assert "The dictionary is empty" in run("train", "translation", path).err
