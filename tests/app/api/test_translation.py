"""The starter, through /v1/translate."""

import pytest


@pytest.fixture
def translate(shared_client):
    return lambda **request: shared_client.post("/v1/translate", json=request).json()


def test_known_words_are_translated_and_an_unknown_one_is_marked(translate):
    answer = translate(words=["one", "zqxw", " Year ", "dog"], k=3)
    found = [[each["word"] for each in entry["candidates"][:1]] for entry in answer["translations"]]
    assert found == [["uno"], [], ["año"], ["perro"]]
    assert answer["unknown"] == ["zqxw"]
    assert answer["translations"][1] == {
        "word": "zqxw",
        "candidates": [],
        "unknown": True,
        "poor": True,
    }
    similarities = [each["similarity"] for each in answer["translations"][0]["candidates"]]
    assert len(similarities) == 3 and similarities == sorted(similarities, reverse=True)


@pytest.mark.parametrize("words", [[], ["zqxw"]])
def test_a_request_with_nothing_to_translate_succeeds(translate, words):
    assert translate(words=words)["unknown"] == words


@pytest.mark.parametrize(
    ("request_body", "code"),
    [
        ({"words": ["a"] * 1001}, "batch_too_large"),
        ({"words": ["one"], "model": "cw"}, "wrong_kind"),
    ],
)
def test_a_bad_request_is_refused(translate, request_body, code):
    assert translate(**request_body)["code"] == code
