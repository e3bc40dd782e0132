from random import Random

import pytest

from models.files.pairs import read_pairs
from models.product import LabelledPair, Product

UNLIKE = {"left": "Oak dining table", "right": "TBL-77 rustic"}
ALIKE = {"left": "Acme kettle 1.7 l", "right": "Acme kettle 1,7 l"}


def correct(client, pair, match, **more):
    answer = client.post("/v1/feedback", json={**pair, "match": match, **more})
    assert answer.status_code == 200, answer.text
    return answer.json()


def judge(client, left, right):
    verdict = client.post("/v1/match", json={"left": left, "right": right}).json()
    return verdict["match"], verdict["reason"]


@pytest.mark.both_databases
def test_a_correction_holds_in_every_process_until_it_is_withdrawn(client, make_client):
    other = make_client()
    before = other.post("/v1/match", json=UNLIKE).json()
    label = correct(client, UNLIKE, True)
    correct(client, ALIKE, False)

    pairs = [UNLIKE, {"left": "tbl-77  RUSTIC", "right": "Oak dining table"}, ALIKE]
    results = other.post("/v1/match/batch", json={"pairs": pairs}).json()["results"]
    assert [(each["score"], each["decision"], each["reason"]) for each in results] == [
        (1, "match", "feedback"),
        (1, "match", "feedback"),
        (0, "no_match", "feedback"),
    ]
    [evidence] = other.post("/v1/match", json={**UNLIKE, "explain": True}).json()["evidence"]
    assert evidence["detail"] == f"Label {label['id']} says that these are the same item."

    assert client.delete(f"/v1/feedback/{label['id']}").status_code == 204
    assert other.post("/v1/match", json=UNLIKE).json() == before
    assert client.delete(f"/v1/feedback/{label['id']}").json()["code"] == "unknown_label"


@pytest.mark.both_databases
def test_a_pair_has_one_label_and_the_last_word_wins(client):
    first = correct(client, UNLIKE, True)
    assert correct(client, UNLIKE, True) == first
    last = correct(client, {"left": UNLIKE["right"], "right": UNLIKE["left"]}, False)
    assert client.get("/v1/feedback").json() == {"labels": [last], "next": None}
    assert judge(client, **UNLIKE) == (False, "feedback")


def said(label):
    return {answer["by"]: answer["match"] for answer in label["answers"]}


def withdraw(client, label, by, *, whose=None):
    ids = [each["id"] for each in label["answers"] if each["by"] == (whose or by)]
    return client.post("/v1/feedback/withdraw", json={"by": by, "answers": ids}).json()


@pytest.mark.both_databases
def test_a_disagreement_is_kept_and_changes_the_label_only_on_request(client):
    first = correct(client, UNLIKE, True, by="one")
    second = correct(client, UNLIKE, False, by="other")
    assert (second["id"], second["by"], second["disputed"]) == (first["id"], "one", True)
    assert judge(client, **UNLIKE) == (True, "feedback")

    third = correct(client, UNLIKE, False, by="other", overrule=True)
    assert (third["by"], third["answers"]) == ("other", second["answers"])
    assert judge(client, **UNLIKE) == (False, "feedback")
    assert not correct(client, UNLIKE, False, by="one")["disputed"]

    unnamed = correct(client, UNLIKE, True)
    assert said(unnamed) == {"one": False, "other": False, None: True}
    assert judge(client, **UNLIKE) == (True, "feedback")


@pytest.mark.both_databases
def test_one_withdraws_only_ones_own_answer(client):
    correct(client, UNLIKE, True, by="one")
    label = correct(client, UNLIKE, False, by="other")
    assert withdraw(client, label, "other", whose="one")["code"] == "not_own_answer"
    assert withdraw(client, label, None, whose="one")["code"] == "not_own_answer"
    [left] = withdraw(client, label, "one")["labels"]
    assert said(left) == {"other": False}
    assert judge(client, **UNLIKE) == (False, "feedback")
    assert withdraw(client, label, "one") == withdraw(client, label, "other") == {"labels": []}
    assert judge(client, **UNLIKE)[1] != "feedback"


def test_whatever_a_team_does_no_answer_is_lost_and_one_of_them_decides(client):
    random, expected, label = Random(0), {}, None
    for _ in range(80):
        by, match = random.choice(["one", "other", "third", None]), random.random() < 0.5
        if label and random.random() < 0.4:
            withdraw(client, label, by)
            expected.pop(by, None)
        else:
            correct(client, UNLIKE, match, by=by, overrule=random.random() < 0.2)
            expected[by] = match
        label = next(iter(client.get("/v1/feedback").json()["labels"]), None)
        assert (said(label) if label else {}) == expected
        if label:
            assert label["match"] in expected.values()
            assert judge(client, **UNLIKE) == (label["match"], "feedback")


@pytest.mark.both_databases
def test_past_labels_are_found_and_counted(client):
    def found(**filters):
        listed = client.get("/v1/feedback", params=filters).json()["labels"]
        return [label["left"]["name"] for label in listed]

    juice, table, kettle = "Šljiva 100% sok", UNLIKE["left"], ALIKE["left"]
    correct(client, {"left": juice, "right": "Plum juice"}, True, by="one")
    correct(client, UNLIKE, False, by="one")
    correct(client, ALIKE, True, by="other")
    correct(client, UNLIKE, True, by="other")
    assert found(q="JUICE šLJIVA") == found(q="%") == [juice]
    assert found(by=" other", sort="newest") == [kettle, table]
    assert found(disputed=True) == found(match=False) == [table]
    cursor = client.get("/v1/feedback?sort=newest&limit=1").json()["next"]
    assert found(sort="newest", cursor=cursor) == [table, juice]
    assert client.get("/v1/feedback/counts").json() == {"same": 2, "different": 1, "disputed": 1}
    assert client.get("/v1/feedback/export").text.splitlines()[1].endswith(",one")


def test_a_correction_covers_more_identifiers_but_no_variant(client):
    correct(client, {"left": "Oak table", "right": {"name": "T-77", "brand": "Acme"}}, True)
    acme = {"name": "T-77", "brand": "Acme"}
    assert judge(client, {"name": "Oak table", "mpn": "9"}, acme) == (True, "feedback")
    assert judge(client, "Oak table", {**acme, "brand": "Zenith"})[1] != "feedback"
    assert judge(client, "Oak table", {**acme, "attributes": {"size": "L"}})[1] != "feedback"


def test_parting_two_products_parts_neither_from_itself(client):
    branded = {"name": "Oak table", "brand": "Acme"}
    correct(client, {"left": "Oak table", "right": branded}, False)
    assert judge(client, branded, "Oak table") == (False, "feedback")
    assert judge(client, branded, branded)[0]


def test_the_export_is_safe_in_a_spreadsheet_and_can_be_trained_on(client, tmp_path):
    gtins = ("0036000291452", "4006381333931")
    left = {"name": "=cmd|kettle", "brand": "Ącme", "mpn": "007", "gtins": gtins}
    right = {"name": 'Kettle, 12"', "attributes": {"colour": "red"}}
    correct(client, {"left": left, "right": right}, True)
    (path := tmp_path / "feedback.csv").write_bytes(client.get("/v1/feedback/export").content)
    assert ",'=cmd|kettle," in path.read_text()
    expected = Product(**left), Product(right["name"], attributes=(("colour", "red"),))
    assert list(read_pairs(path)) == [LabelledPair(*expected, True)]


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"match": "yes"}, 422, "match"),
        ({"left": " "}, 422, "left: It is blank"),
        ({"right": {"name": "a", "colour": "red"}}, 422, "right.colour"),
        ({"left": {"id": "7"}}, 404, "without a `catalog`"),
        ({"catalog": "none"}, 404, "no catalogue named 'none'"),
    ],
)
def test_bad_feedback_names_its_fault(shared_client, change, status, words):
    answer = shared_client.post("/v1/feedback", json={**UNLIKE, "match": True, **change})
    assert answer.status_code == status
    assert words in answer.json()["detail"]
