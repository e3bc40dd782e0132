"""Teaching a tagger by upload and by command, and the graph against the served network."""

import json

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

from app.jobs.kinds import installed_kinds
from app.jobs.worker import Worker
from app.train.tagger import TaggerGate
from models.errors import TrainingError
from models.store.starters import read_starter
from models.tagger.model import Tagger, TaggerSettings, encode_sentences
from models.tagger.network import TaggerNetwork, head_of
from models.tagger.tasks import Sentence
from tests.support.admin import as_admin
from tests.support.tagged import CONLL, TITLES
from training.tagger.graph import head_scores, shared_layer
from training.tagger.train import BatchSampler
from training.tagger.weights import initial_weights

ENGLISH = "John bought a black phone in London."
SHOP = {"entities": [Sentence(*zip(*rows, strict=True)) for rows in TITLES]}
ROLES = [
    Sentence(("We", "sold", "it"), ("B-ARG0", "B-V", "B-ARG1"), 1),
    Sentence(("Go",), ("B-V",), 0),
    Sentence(("far",) * 20 + ("ran",), ("O",) * 20 + ("B-V",), 20),
]


def mentions(answer):
    return [(mention["label"], mention["text"]) for mention in answer["entities"]]


def test_a_shop_teaches_its_own_tags_by_upload_and_keeps_the_other_tasks(make_client, services):
    admin = as_admin(make_client, default_model="averaged")

    def order():
        request = {"kind": "tagger", "settings": {"epochs": 2}}
        return admin.post("/v1/admin/training-jobs", json=request)

    def upload(text):
        return admin.post("/v1/admin/datasets", files={"file": ("titles.txt", text)}).json()

    assert order().json()["code"] == "no_labels"
    assert "Line 2: Most lines" in upload(f"Red\tB-COLOUR\nlamp\n\n{CONLL}")["detail"]
    assert upload(CONLL)["counts"] == {"entities": len(TITLES)}
    before, job = admin.post("/v1/tag", json={"text": ENGLISH}).json(), order().headers["location"]
    assert Worker(services, installed_kinds()).run_next()

    result = admin.get(job).json()["result"]
    assert result["activated"] and result["gate"]["new"]["score"] > 0.9
    assert result["gate"]["active"]["score"] == 0
    answer = admin.post("/v1/tag", json={"text": "Vexo Labs kettle sky blue"}).json()
    assert mentions(answer) == [("BRAND", "Vexo Labs"), ("COLOUR", "sky blue")]
    after = admin.post("/v1/tag", json={"text": ENGLISH}).json()
    assert all(after[task] == before[task] for task in ("pos", "chunks", "roles"))


def test_the_commands_train_resume_and_test_a_named_task(run, client, tmp_path, monkeypatch):
    def interrupt(message):
        if str(message).startswith("Epoch 2"):
            raise TrainingError("Interrupted.")

    (file := tmp_path / "titles.conll").write_text(CONLL)
    named = (str(file), "--column", "parts=2")
    command = ("train", "tagger", *named, "--name", "shop", "--start-from", "cw", "--epochs", "2")
    with monkeypatch.context() as patch:
        patch.setattr("app.cli.train.print_stderr", interrupt)
        assert "Interrupted" in run(*command).err
    resumed = run(*command)
    assert resumed.code == 0 and "Epoch" not in resumed.err

    figures = json.loads(run("evaluate", "shop", *named, "--json").out)["tasks"]["parts"]
    assert figures["sentences"] == len(TITLES) and figures["f1"] > 0.9
    assert "has no task 'entities'. It has: parts" in run("evaluate", "shop", str(file)).err
    answer = client.post("/v1/tag", json={"text": "red toaster by Okado", "model": "shop"}).json()
    assert [span["label"] for span in answer["custom"]["parts"]] == ["COLOUR", "BRAND"]


def test_retraining_one_field_of_titles_keeps_the_others(run, client, tmp_path):
    brands = CONLL.replace("B-COLOUR", "O").replace("I-COLOUR", "O")
    (file := tmp_path / "titles.conll").write_text(brands)
    options = ("--column", "brand=2", "--name", "titles", "--epochs", "1")
    assert run("train", "tagger", file, *options).code == 0
    answer = client.post("/v1/extract", json={"names": ["Vexo Labs kettle TWK3A011"]}).json()
    [fields] = answer["results"]
    assert (fields["brand"], fields["model"]) == ("Vexo Labs", "TWK3A011")
    assert answer["model"] == {"name": "titles", "version": 2}


def test_evaluation_counts_whole_spans(run, tmp_path):
    rows = "John B-PER\nlives O\nin O\nLondon B-ORG\nnow B-ORG\n. O\n"
    (file := tmp_path / "test.conll").write_text(rows)
    figures = json.loads(run("evaluate", "tagger", str(file), "--json").out)["tasks"]["entities"]
    assert figures == {"sentences": 1, "precision": 0.5, "recall": 0.3333, "f1": 0.4}


def test_a_version_that_loses_a_task_is_no_better():
    gate = TaggerGate(SHOP)
    active = gate.scores(Tagger(read_starter("tagger")))
    assert gate.objection(active, active) is None
    fewer = active._replace(metrics={"score": 1, "answers": ["entities", "pos"]})
    assert "chunks, roles" in gate.objection(fewer, active)


def test_the_graph_scores_as_the_served_network_does():
    model = initial_weights({"roles": ROLES}, TaggerSettings(hidden=8, min_count=1), None)
    random = np.random.default_rng(0)
    model.arrays.update({n: random.normal(0, 0.3, a.shape) for n, a in model.arrays.items()})
    text = encode_sentences(ROLES, {word: row for row, word in enumerate(model.table.words)}, 100)
    spelt = model.arrays["features"][text.features].sum(axis=1)
    vectors = pt.constant(np.hstack([model.table.vectors[text.words], spelt]))
    sentences, head = pt.constant(text.sentences), head_of(model.arrays, "roles")
    head = {name: pt.constant(array) for name, array in head.items()}
    shared = shared_layer(vectors, sentences, model.arrays["window"])
    scores = head_scores(head, vectors, shared, sentences, pt.constant(text.to_predicate))
    computed = pytensor.function([], scores, mode=Mode(linker="py", optimizer=None))()
    np.testing.assert_allclose(computed, TaggerNetwork(model).scores("roles", text), atol=1e-3)


def test_a_batch_keeps_each_token_with_its_tag_and_its_predicate():
    tasks, settings = {"roles": ROLES, **SHOP}, TaggerSettings(min_count=1)
    start = initial_weights(tasks, settings, None)
    course = BatchSampler(tasks, start, settings)
    text, tags = next(course.epoch(np.random.default_rng(0)))
    width, verb = course.widths["roles"], start.settings["tags"]["roles"].index("B-V")
    assert len(tags) == sum(course.widths.values())
    assert text.sentences[width] > text.sentences[width - 1]
    np.testing.assert_array_equal(tags[:width] == verb, text.to_predicate[:width] == 0)
