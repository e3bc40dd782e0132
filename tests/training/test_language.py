"""Training by command and by the admin route, and taking up an interrupted run."""

import json

import numpy as np
import pytest

from app.jobs.kinds import installed_kinds
from app.jobs.worker import Worker
from models.errors import TrainingError
from models.kinds import load_model, training_settings
from tests.support.admin import as_admin
from tests.support.texts import COLOURS, NAMES
from training.backend import find_device
from training.language.train import train_on_text

TINY_CW = {"dimensions": 8, "hidden": 8, "batch_size": 128, "epochs": 3}


@pytest.fixture
def names(tmp_path):
    (tmp_path / "names.txt").write_text("\n".join(NAMES))
    return tmp_path / "names.txt"


def interrupt(report):
    raise KeyboardInterrupt


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    settings, checkpoint, epochs = training_settings("cw", TINY_CW), tmp_path / "run.npz", []
    checkpoint.write_bytes(b"PK\x03\x04 damaged")
    with pytest.raises(KeyboardInterrupt):
        train_on_text("cw", NAMES, settings, on_epoch=interrupt, checkpoint=checkpoint)
    resumed = train_on_text("cw", NAMES, settings, on_epoch=epochs.append, checkpoint=checkpoint)
    unbroken = train_on_text("cw", NAMES, settings)
    assert [report.epoch for report in epochs] == [2, 3]
    assert np.array_equal(resumed.table.vectors, unbroken.table.vectors)
    assert resumed.metrics == unbroken.metrics
    assert resumed.metrics["ranking_accuracy"] > 0.8


def test_an_interrupted_command_stores_nothing_and_resumes(run, names, settings, monkeypatch):
    command = ("train", "skipgram", names, "--name", "mine", "--epochs", 2)
    with monkeypatch.context() as patch:
        patch.setattr("app.cli.train.print_stderr", interrupt)
        assert run(*command).code != 0
    assert settings.checkpoint("mine").exists()
    assert "mine" not in run("models", "list").out

    outcome = run(*command)
    assert "Epoch 1" not in outcome.err and "Epoch 2" in outcome.err
    assert json.loads(outcome.out)["version"] == 1
    assert not settings.checkpoint("mine").exists()


def test_another_corpus_does_not_take_up_the_checkpoint(tmp_path):
    settings, epochs = training_settings("skipgram", {"epochs": 1}), []
    for lines in (NAMES, NAMES[1:]):
        train_on_text(
            "skipgram", lines, settings, on_epoch=epochs.append, checkpoint=tmp_path / "c"
        )
    assert len(epochs) == 2


@pytest.mark.parametrize("values", [{}, {"cbow": True}, {"threads": 2}])
def test_the_kernel_puts_colours_together(values):
    settings = training_settings("skipgram", {"sample": 1, "window": 2, "dimensions": 16, **values})
    vectors = load_model(train_on_text("skipgram", NAMES * 4, settings)).vectors
    assert {each.word for each in vectors.neighbours("black", 4)} == set(COLOURS) - {"black"}


def test_sub_word_units_are_a_setting():
    settings = training_settings("skipgram", {"epochs": 1, "subwords": True})
    vectors = load_model(train_on_text("skipgram", NAMES, settings)).vectors
    assert vectors.neighbours("kettles", 1)[0].word == "kettle"


def test_a_diverged_kernel_is_reported():
    settings = training_settings("skipgram", {"sample": 1, "learning_rate": 10})
    with pytest.raises(TrainingError, match="diverged"):
        train_on_text("skipgram", NAMES, settings)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ngram", "--set", "hidden=3"], "The settings of ngram are"),
        (["rnn", "--start-from", "cw"], "--start-from does not apply to rnn"),
        (["ngram", "--catalog", "none"], "no catalogue named 'none'"),
        (["ngram", "--set", "min_count=100000"], "too small"),
    ],
)
def test_bad_orders(run, names, arguments, message):
    outcome = run("train", *arguments, names)
    assert outcome.code == 1 and message in outcome.err


@pytest.mark.skipif(find_device("auto").platform == "gpu", reason="This machine has a GPU.")
@pytest.mark.parametrize("kind", ["rnn", "ngram", "skipgram"])
def test_a_missing_gpu_is_an_error(run, names, kind):
    assert "finds no GPU" in run("train", kind, names, "--device", "gpu").err


@pytest.fixture
def admin(make_client):
    return as_admin(make_client)


def train(admin, services, **request):
    answer = admin.post(
        "/v1/admin/training-jobs", json={"kind": "ngram", "name": "mine", **request}
    )
    assert answer.status_code == 202, answer.text
    assert Worker(services, {"training": installed_kinds()["training"]}).run_next()
    job = admin.get(answer.headers["location"]).json()
    assert job["state"] == "succeeded", job["error"]
    return job["result"]


def test_uploaded_text_is_learnt_and_a_worse_version_stays_inactive(admin, services, names):
    dataset = admin.post("/v1/admin/datasets", files={"file": ("names.txt", names.read_text())})
    assert (dataset.json()["contents"], dataset.json()["rows"]) == ("text", len(NAMES))
    assert train(admin, services)["activated"]

    # Knowing only two words gives a low perplexity, which must not pass for being better.
    gate = train(admin, services, settings={"max_words": 2})["gate"]
    assert gate["new"]["perplexity"] < gate["active"]["perplexity"] and not gate["better"]
    answer = admin.post("/v1/language/mine/next", json={"text": "Zenith"}).json()
    assert (answer["words"][0]["word"], answer["model"]["version"]) == ("comet", 1)


@pytest.mark.both_databases
def test_a_catalogue_is_learnt_by_route_and_by_command(admin, services, run, monkeypatch):
    monkeypatch.setattr("app.storage.products.IDS_AT_ONCE", 100)
    products = [{"id": str(number), "name": name} for number, name in enumerate(NAMES)]
    admin.put("/v1/catalogs/shop/products", json={"products": products})
    assert train(admin, services, catalog="shop")["catalog"] == "shop"

    metrics = json.loads(run("train", "ngram", "--catalog", "shop", "--activate").out)["metrics"]
    assert metrics["tokens"] + metrics["held_out_tokens"] == len(NAMES) * 7


@pytest.mark.parametrize(
    ("request_body", "code"),
    [
        ({"kind": "rnn"}, "empty_corpus"),
        ({"kind": "cw", "catalog": "none"}, "unknown_catalog"),
        ({"kind": "equivalence", "catalog": "none"}, "unknown_catalog"),
    ],
)
def test_a_job_without_text_is_refused(admin, request_body, code):
    assert admin.post("/v1/admin/training-jobs", json=request_body).json()["code"] == code
