from dataclasses import replace

import pytest

from app.admin.matcher.gate import MatcherGate
from app.admin.orders import TrainingOrder
from app.admin.trainers import Candidate
from app.admin.training_job import publish
from app.jobs import leases, queue
from app.jobs.running import LeaseLostError, RunningJob
from models.product import LabelledPair, Product
from models.store.versions import list_versions
from tests.admin.matchers import GULLIBLE, SOUND
from tests.support.models import save

MATCH = LabelledPair(Product("kettle"), Product("a kettle"), True)
NON_MATCH = LabelledPair(Product("kettle"), Product("socks"), False)
GATE = MatcherGate([MATCH] * 2 + [NON_MATCH] * 4)


@pytest.fixture
def job(services, database):
    """A running job, with a gullible version of the model `shop` to beat."""
    save(database, "shop", GULLIBLE, activate=True)
    with database.write() as connection:
        queue.submit(connection, queue.JobRequest("training", {}))
    return RunningJob(services, leases.claim(database, ["training"], 60))


def finish(job, model, gate=GATE, name="shop", activate="if-better"):
    order = TrainingOrder("averaged", name, None, {}, activate)
    return publish(job, order, Candidate(model, gate, {}))


def versions(database, name="shop"):
    with database.read() as connection:
        return [(each.version, each.active) for each in list_versions(connection, name)]


@pytest.mark.both_databases
def test_a_better_version_goes_live_with_both_scores(job, database):
    gate = finish(job, SOUND)["gate"]
    assert (gate["new"]["version"], gate["new"]["f1"]) == (2, 1)
    assert (gate["active"]["version"], gate["active"]["f1"]) == (1, 0.5)
    assert versions(database) == [(1, False), (2, True)]


@pytest.mark.parametrize(
    ("model", "activate", "is_live"),
    [(GULLIBLE, "if-better", False), (GULLIBLE, "always", True), (SOUND, "never", False)],
)
def test_any_version_is_kept_but_goes_live_only_as_ordered(job, database, model, activate, is_live):
    assert finish(job, model, activate=activate)["activated"] is is_live
    assert versions(database) == [(1, not is_live), (2, is_live)]


@pytest.mark.parametrize("held_out", [[], [NON_MATCH] * 9, [MATCH, NON_MATCH]])
def test_too_little_evidence_changes_nothing(job, held_out):
    result = finish(job, SOUND, MatcherGate(held_out))
    assert not result["activated"]
    assert "cannot be compared" in result["gate"]["reason"]


def test_a_first_version_needs_no_evidence(job, database):
    assert finish(job, GULLIBLE, MatcherGate([]), name="new")["gate"]["active"] is None
    assert versions(database, "new") == [(1, True)]


def test_an_active_version_that_cannot_be_served_is_replaced(job, database):
    save(database, "shop", replace(SOUND, settings={}), activate=True)
    assert finish(job, GULLIBLE)["activated"]


def test_level_f1_is_settled_by_log_loss():
    sure, unsure = {"f1": 0.9, "log_loss": 0.1}, {"f1": 0.9, "log_loss": 0.2}
    assert GATE.compare(sure, unsure).is_better
    assert not GATE.compare(unsure, sure).is_better


def test_a_version_activated_during_the_comparison_is_the_one_to_beat(job, database):
    class InterruptedGate(MatcherGate):
        def scores(self, model):
            if model.thresholds.match == 0:  # The first version is being scored.
                save(database, "shop", SOUND, activate=True)
            return super().scores(model)

    result = finish(job, SOUND, InterruptedGate(GATE.held_out))
    assert result["gate"]["active"]["version"] == 2
    assert versions(database) == [(1, False), (2, True), (3, False)]


@pytest.mark.both_databases
def test_a_cancelled_job_stores_nothing(job, database):
    with database.write() as connection:
        queue.cancel(connection, job.id)
    with pytest.raises(LeaseLostError):
        finish(job, SOUND, activate="always")
    assert versions(database) == [(1, True)]


def test_a_version_keeps_its_curve_and_its_rivals(job, database):
    finish(job, SOUND)
    with database.read() as connection:
        metrics = list_versions(connection, "shop")[-1].metrics
    new, old = metrics["held_out"]["curve"], metrics["compared_with"]["curve"]
    assert metrics["compared_with"]["version"] == 1
    assert new == old  # The two differ only in their thresholds.
    assert (new["thresholds"][9], new["precision"][9], new["recall"][9]) == (0.5, 1, 1)
