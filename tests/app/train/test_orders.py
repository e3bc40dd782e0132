from concurrent.futures import ThreadPoolExecutor

import pytest

from app.jobs.leases import heartbeat
from app.train.family import Family, family_of
from models.kinds import MODEL_KINDS
from tests.support.admin import upload

PAIRS = [(f"Kettle K{n}", f"Kettle K-{n + n % 2}", 1 - n % 2) for n in range(24)]


def order(admin, headers=None, **request):
    return admin.post(
        "/v1/admin/training-jobs", json={"kind": "equivalence", **request}, headers=headers
    )


def test_every_kind_has_a_trainer():
    assert {type(family_of(kind)) for kind in MODEL_KINDS} == {Family}


@pytest.mark.both_databases
def test_of_orders_that_want_an_idle_model_only_one_is_taken(admin):
    upload(admin, PAIRS)
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: order(admin, if_idle=True).json(), range(3)))
    assert sorted(each.get("code", "") for each in answers) == ["", *["already_training"] * 2]
    assert order(admin).status_code == order(admin, if_idle=True, name="b").status_code == 202


def test_a_hopeless_order_starts_no_job(admin):
    assert order(admin).json()["code"] == "too_few_labels"
    few, matches, one_item, sound = (
        upload(admin, PAIRS[:4]),
        upload(admin, PAIRS[::2]),
        upload(admin, [(f"Kettle {n}", 1) for n in range(20)], ("name", "cluster")),
        upload(admin, PAIRS),
    )
    text = upload(admin, PAIRS, contents="text")
    refusals = [
        ({"datasets": [sound.json()["id"], text.json()["id"]]}, "wrong_contents"),
        ({"datasets": [few.json()["id"]]}, "too_few_labels"),
        ({"datasets": [matches.json()["id"]]}, "one_class"),
        ({"datasets": [one_item.json()["id"]]}, "one_class"),
        ({"datasets": [sound.json()["id"], "/etc/passwd"]}, "unknown_dataset"),
        ({"settings": {"target_precision": 1.5}}, "invalid_settings"),
        ({"settings": {"epoch": 3}}, "invalid_settings"),
        ({"kind": "oracle"}, "unknown_kind"),
        ({"name": "../up"}, "invalid_model_name"),
        ({"kind": "averaged", "name": "equivalence"}, "kind_mismatch"),
        ({"catalog": "nowhere"}, "unknown_catalog"),
        ({"kind": "context"}, "too_few_labels"),
        ({"kind": "context", "datasets": []}, "no_labels"),
        ({"kind": "context", "datasets": [sound.json()["id"]]}, "wrong_contents"),
        ({"activate": "perhaps"}, "invalid_input"),
    ]
    assert [
        (request, order(admin, **request).json()["code"]) for request, _ in refusals
    ] == refusals
    assert admin.get("/v1/jobs").json()["jobs"] == []


def test_workers_without_the_extra_get_the_install_command(admin, database):
    upload(admin, PAIRS)
    with database.write() as connection:
        heartbeat(connection, "a light worker", ["import"], 60)
    refusal = order(admin)
    assert refusal.status_code == 503
    assert "pip install '.[training]'" in refusal.json()["detail"]


@pytest.mark.both_databases
def test_a_repeated_order_gets_its_job_whatever_has_changed(admin):
    dataset, key = upload(admin, PAIRS).json()["id"], {"Idempotency-Key": "nightly"}
    first = order(admin, key)
    assert (first.status_code, first.headers["location"]) == (202, f"/v1/jobs/{first.json()['id']}")
    admin.delete(f"/v1/admin/datasets/{dataset}")
    assert order(admin, key).json() == first.json()
    assert order(admin, key, activate="never").json()["code"] == "idempotency_key_reused"


def test_only_the_administrator_cancels_training(admin, client):
    upload(admin, PAIRS)
    cancel = f"/v1/jobs/{order(admin).json()['id']}/cancel"
    assert client.post(cancel).status_code == 403
    assert admin.post(cancel).json()["state"] == "cancelled"
