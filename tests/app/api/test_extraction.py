"""`POST /v1/extract`."""

import pytest

NAME = "Linen napkins quiet-harbour grey"


def extract(client, **request):
    return client.post("/v1/extract", json=request)


def test_each_name_gets_all_seven_fields_in_order(shared_client):
    answer = extract(shared_client, names=["Bosch TWK3A011 Kettle 1.7 L White", "???"]).json()
    kettle = {"brand": "Bosch", "type": "Kettle", "model": "TWK3A011", "colour": "White"}
    kettle |= {"size": None, "quantity": "1.7 L", "pack": None}
    assert answer["results"] == [kettle, dict.fromkeys(kettle)]
    assert answer["model"] == {"name": "titles", "version": 1}
    assert extract(shared_client, names=[]).json()["results"] == []


def test_a_bad_name_refuses_the_batch_or_is_reported(shared_client):
    refusal = extract(shared_client, names=["Red mug", " "]).json()
    assert (refusal["code"], refusal["position"]) == ("blank", 1)
    names = ["x" * 1001, 7, "Red mug"]
    *failed, mug = extract(shared_client, names=names, on_error="report").json()["results"]
    assert [each["error"]["code"] for each in failed] == ["too_long", "invalid_input"]
    assert mug["colour"] == "Red"


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"model": "tagger"}, "wrong_kind"),
        ({"model": "averaged"}, "wrong_kind"),
        ({"catalog": "none"}, "unknown_catalog"),
        ({"names": ["mug"] * 10_001}, "batch_too_large"),
    ],
)
def test_a_request_that_cannot_be_answered_says_why(shared_client, options, code):
    assert extract(shared_client, **{"names": ["mug"], **options}).json()["code"] == code


@pytest.mark.both_databases
def test_a_catalogue_teaches_its_current_brands(client):
    def taught_by(brand):
        product = {"id": "1", "name": "Oak tray", "brand": brand}
        assert client.put("/v1/catalogs/shop/products", json={"products": [product]}).is_success
        return extract(client, names=[NAME], catalog="shop").json()["results"][0]["brand"]

    assert taught_by("Quiet Harbour") == "quiet-harbour"
    assert taught_by("Ostrel") != "quiet-harbour"


def test_the_tagger_of_titles_also_tags(shared_client):
    request = {"text": "Bosch TWK3A011 Kettle", "model": "titles"}
    tasks = shared_client.post("/v1/tag", json=request).json()["custom"]
    found = {task: [mention["text"] for mention in tasks[task]] for task in tasks}
    assert found == {"brand": ["Bosch"], "model": ["TWK3A011"], "type": ["Kettle"]}
