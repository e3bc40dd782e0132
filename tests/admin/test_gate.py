from dataclasses import replace

import pytest

from app.admin.gate import MatcherGate
from app.admin.orders import TrainingOrder
from app.admin.trainers import Candidate
from app.admin.training_job import publish
from app.jobs import leases, queue
from app.jobs.running import LeaseLostError, RunningJob
from models.product import LabelledPair, Product
from models.store.starters import read_starter
from models.store.versions import list_versions
from tests.support.models import lenient_matcher, save


def pair(left, right, match):
    return LabelledPair(Product(left), Product(right), match)


# Only a lenient matcher gets the first three right, and a conflict settles the rest for any.
MATCHES = [
    pair(name, "cotton bath towel", True) for name in ("oak table", "desk lamp", "frying pan")
]
OTHERS = [pair(f"phone {size} GB", "phone 512 GB", False) for size in (32, 64, 128, 256, 1024)]
GATE = MatcherGate(MATCHES + OTHERS)


@pytest.fixture
def job(services, database):
    with database.write() as connection:
        queue.submit(connection, queue.JobRequest("training", {}))
    return RunningJob(services, leases.claim(database, ["training"], 60))


def finish(job, model, gate=GATE, name="equivalence", activate="if-better"):
    order = TrainingOrder("equivalence", name, None, {}, activate)
    return publish(job, order, Candidate(model, gate, {}))


def versions(database, name="equivalence"):
    with database.read() as connection:
        return [(each.version, each.active) for each in list_versions(connection, name)]


@pytest.mark.both_databases
def test_a_better_version_goes_live_with_both_scores(job, database):
    gate = finish(job, lenient_matcher())["gate"]
    assert (gate["new"]["version"], gate["active"]["version"]) == (2, 1)
    assert gate["new"]["f1"] == 1 > gate["active"]["f1"]
    assert versions(database) == [(1, False), (2, True)]


@pytest.mark.parametrize(
    ("model", "activate", "is_live"),
    [
        (lambda: read_starter("equivalence"), "if-better", False),
        (lambda: read_starter("equivalence"), "always", True),
        (lenient_matcher, "never", False),
    ],
)
def test_any_version_is_kept_but_goes_live_only_as_ordered(job, database, model, activate, is_live):
    assert finish(job, model(), activate=activate)["activated"] is is_live
    assert versions(database) == [(1, not is_live), (2, is_live)]


@pytest.mark.parametrize("held_out", [[], OTHERS, [MATCHES[0], OTHERS[0]]])
def test_too_little_evidence_changes_nothing(job, held_out):
    result = finish(job, lenient_matcher(), MatcherGate(held_out))
    assert not result["activated"]
    assert "cannot be compared" in result["gate"]["reason"]


def test_a_first_version_needs_no_evidence(job, database):
    assert finish(job, lenient_matcher(), MatcherGate([]), name="shop")["gate"]["active"] is None
    assert versions(database, "shop") == [(1, True)]


def test_an_active_version_that_cannot_be_served_is_replaced(job, database):
    save(database, "shop", replace(lenient_matcher(), settings={}), activate=True)
    assert finish(job, lenient_matcher(), name="shop")["activated"]


def test_level_f1_is_settled_by_log_loss():
    sure, unsure = {"f1": 0.9, "log_loss": 0.1}, {"f1": 0.9, "log_loss": 0.2}
    assert (GATE.compare(sure, unsure).is_better, GATE.compare(unsure, sure).is_better) == (
        True,
        False,
    )


def test_a_version_activated_during_the_comparison_is_the_one_to_beat(job, database):
    class InterruptedGate(MatcherGate):
        def scores(self, model):
            if model.thresholds.match > 0:  # The starter is being scored.
                save(database, "equivalence", lenient_matcher(), activate=True)
            return super().scores(model)

    result = finish(job, lenient_matcher(), InterruptedGate(GATE.held_out))
    assert result["gate"]["active"]["version"] == 2
    assert versions(database) == [(1, False), (2, True), (3, False)]


@pytest.mark.both_databases
def test_a_cancelled_job_stores_nothing(job, database):
    with database.write() as connection:
        queue.cancel(connection, job.id)
    with pytest.raises(LeaseLostError):
        finish(job, lenient_matcher(), activate="always")
    assert versions(database) == [(1, True)]
