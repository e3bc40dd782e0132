"""The Review page: its keys, two people at once, and a network that loses replies."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.app.catalog.shop import Shop
from tests.app.console.steps import (
    PHONE,
    assert_accessible,
    assert_fits_a_phone,
    button,
    card,
    follow,
    lose_replies,
    review_as,
    settle,
    stock,
    tab_to,
)
from tests.support.processes import wait_for

LINES = ["tall", "glazed", "plain", "wide", "rustic", "speckled"]
MUGS = [f"Fenwold {one} {other} mug" for one, other in combinations(LINES, 2)]
TWO_MUGS = ["Fenwold tall mug", "Fenwold tall glazed mug"]


class Catalogue(Shop):
    """A catalogue of one test's own."""

    def __init__(self, service, name):
        super().__init__(service.http, name)
        self.service, self.name = service, name

    def open(self, page, names=(), reviewer="one"):
        if names:
            stock(self.service, self.name, names)
        page.goto(f"/#/review?name={self.name}")
        review_as(page, reviewer)

    def hold_a_phone(self):
        """Have an offer held, as it could be either of two products."""

        def phone(id, colour, price):
            return {"id": id, "name": f"Apple iPhone 5 {colour}", "price": price, "currency": "EUR"}

        self.put(phone("black", "Black", 220), phone("white", "White", 180))
        job = self.call("POST", "/dedupe")
        wait_for(lambda: self.http.get(f"/v1/jobs/{job['id']}").json()["finished_at"])
        assert self.resolve(phone("vague", "", 200))[0]["outcome"] == "held"

    def labels(self):
        return self.http.get("/v1/feedback", params={"catalog": self.name}).json()["labels"]

    def matches(self):
        return [label["match"] for label in self.labels()]

    def label(self, left, right, match, by):
        body = {"left": left, "right": right, "match": match, "catalog": self.name, "by": by}
        self.http.post("/v1/feedback", json=body).raise_for_status()


@pytest.fixture
def catalogue(service, request):
    return Catalogue(service, request.node.name[-60:])


def press(page, key):
    """Press a key, and wait until its step is told of and the next question shows."""
    told = card(page, "Are these the same item?")
    before = told.text_content()
    page.keyboard.press(key)
    expect(told).not_to_have_text(before)
    expect(told.locator("[aria-busy]")).to_have_count(0)


def test_each_answer_has_one_key(page, catalogue):
    catalogue.open(page, MUGS[:4])
    pair, first = page.locator(".pair"), page.locator(".pair").text_content()
    for key, stored in [("s", [True]), ("d", [False]), ("k", [])]:
        page.keyboard.press("Control+d")  # Not an answer.
        press(page, key)
        assert catalogue.matches() == stored
        press(page, "u")
        expect(pair).to_have_text(first)
        assert catalogue.matches() == []
    page.get_by_role("main").dispatch_event("keydown", {"key": "ы", "code": "KeyS"})
    expect(page.get_by_text("Marked the same")).to_be_visible()
    settle(page)
    for _ in combinations(MUGS[:4], 2):
        if pair.is_visible():
            press(page, "k")
    expect(page.get_by_text("No pairs are left")).to_be_visible()
    assert [label["by"] for label in catalogue.labels()] == ["one"]


@pytest.mark.parametrize(
    ("names", "agreeing", "differing", "stay", "items"),
    [
        (["Fenwold tall mug", "Fenwold plain jug"], "d", "s", "apart", 1),
        (["Fenwold tall mug", "Fenwold tall mug new"], "s", "d", "one item", 2),
    ],
    ids=["apart", "together"],
)
def test_an_answer_that_the_items_do_not_follow_yet_says_so(
    page, catalogue, names, agreeing, differing, stay, items
):
    stock(catalogue.service, catalogue.name, names)
    job = catalogue.call("POST", "/dedupe")
    wait_for(lambda: catalogue.http.get(f"/v1/jobs/{job['id']}").json()["finished_at"])
    catalogue.open(page)
    asked = card(page, "Are these the same item?")
    press(page, agreeing)
    expect(asked).not_to_contain_text("They stay")
    press(page, "u")
    press(page, differing)
    expect(asked).to_contain_text(f"They stay {stay} until you find duplicates.")
    follow(asked.get_by_role("link", name="find duplicates"))
    button(page, "Find duplicates").click()
    expect(page.get_by_text("The search for duplicates has finished")).to_be_visible()
    assert len(catalogue.groups()) == items


def test_a_held_offer_is_shown_with_its_rivals_and_settled_by_one_key(page, catalogue):
    catalogue.hold_a_phone()
    catalogue.open(page)
    asked, apart = card(page, "Are these the same item?"), catalogue.groups()
    for words in ("Held for review", "220.00 EUR 10% dearer", "180.00 EUR 10% cheaper"):
        expect(asked).to_contain_text(words)
    first, rival = (text.lower() for text in asked.locator("mark").all_inner_texts())
    assert {first, rival} == {"black", "white"}
    for keys, stored, fate, groups in [
        ("n", [False, False], "is a new product", apart),
        ("2", [True], "has joined", sorted([[first], sorted([rival, "vague"])])),
        ("ds", [False, True], "has joined", sorted([[first], sorted([rival, "vague"])])),
    ]:
        for key in keys:
            press(page, key)
        expect(asked).to_contain_text(f"The offer {fate}")
        assert (catalogue.matches(), catalogue.groups()) == (stored, groups)
        for _ in keys:
            press(page, "u")
        expect(asked.locator("mark")).to_have_count(2)
        assert (catalogue.matches(), catalogue.groups()) == ([], apart)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_queue_and_past_labels_pass_axe_and_need_no_mouse(page, catalogue, scheme):
    catalogue.hold_a_phone()
    page.emulate_media(color_scheme=scheme)
    page.goto(f"/#/review?name={catalogue.name}")
    tab_to(page, page.get_by_label("Your name"))
    page.keyboard.type("one\n")
    tab_to(page, button(page, "None of these"))
    assert_accessible(page)
    assert_fits_a_phone(page)
    catalogue.label("vague", "black", True, "other")
    press(page, "Enter")
    expect(button(page, "Use mine")).to_be_visible()
    assert_accessible(page)
    tab_to(page, page.get_by_role("link", name="Past labels"))
    page.keyboard.press("Enter")
    tab_to(page, button(page, "Withdraw mine").first)
    assert_accessible(page)


def test_long_names_leave_the_answers_on_a_phones_screen(page, catalogue):
    page.set_viewport_size(PHONE)
    catalogue.open(page, [f"{'Fenwold glazed mug ' * 20}{end}" for end in ("tall", "wide")])
    expect(page.locator(".answers")).to_be_in_viewport(ratio=0.99)


def test_a_double_click_on_same_labels_only_the_pair_that_was_seen(page, catalogue):
    catalogue.open(page, MUGS)
    # The second click comes only once the next pair shows, as on a quick network.
    button(page, "Same").click()
    expect(page.get_by_text("Marked the same")).to_be_visible()
    settle(page)
    button(page, "Same").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "k")
    assert catalogue.matches() == [True]
    button(page, "Same").dblclick()
    expect(page.get_by_text("Marked the same")).to_be_visible()
    settle(page)
    assert catalogue.matches() == [True, True]


def test_a_reload_stays_on_the_catalogue_and_keeps_the_name(page, service):
    for name in ("a first", "a second"):
        stock(service, name, TWO_MUGS)
    page.goto("/#/catalogues?name=a+second")
    settle(page)
    follow(page.get_by_role("link", name="Review", exact=True))
    expect(page.get_by_label("Your name")).to_be_visible()
    page.reload()
    review_as(page, "one")
    page.reload()
    expect(page.get_by_role("combobox", name="Catalogue")).to_have_value("a second")
    expect(page.locator(".pair")).to_be_visible()
    follow(page.get_by_role("link", name="Products"))
    expect(page.get_by_role("heading", level=1)).to_have_text("a second")


def test_one_lost_reply_goes_unnoticed(page, catalogue):
    catalogue.open(page, MUGS)
    lose_replies(page, "**/review/answer", times=1)
    press(page, "s")
    expect(page.locator(".figures dd")).to_have_text(["1", "0"])
    lose_replies(page, "**/feedback/withdraw", times=1)
    press(page, "u")
    expect(page.locator(".figures dd")).to_have_text(["0", "0"])
    assert catalogue.labels() == []


def test_nothing_else_is_done_until_a_lost_answer_is_confirmed(page, catalogue):
    catalogue.open(page, MUGS)
    first = page.locator(".pair").text_content()
    lose_replies(page, "**/review/answer")
    press(page, "s")
    expect(page.get_by_role("alert")).to_contain_text("may or may not be saved")
    page.unroute("**/review/answer")
    for key in "dk":
        page.keyboard.press(key)
    expect(page.locator(".pair")).to_have_text(first)
    press(page, "r")
    expect(page.get_by_text("Marked the same")).to_be_visible()
    assert catalogue.matches() == [True]
    press(page, "u")
    assert catalogue.matches() == []


def test_two_reviewers_get_different_pairs_and_undo_only_their_own(page, window, catalogue):
    with window.new_page() as other:
        catalogue.open(page, MUGS)
        catalogue.open(other, reviewer="other")
        for _ in range(12):
            press(page, "s")
            press(other, "d")
        press(page, "u")
    said = [[(a["by"], a["match"]) for a in label["answers"]] for label in catalogue.labels()]
    assert sorted(said) == [[("one", True)]] * 11 + [[("other", False)]] * 12


def test_a_disagreement_is_shown_and_overruled_only_on_request(page, catalogue):
    catalogue.open(page, TWO_MUGS)
    catalogue.label("0", "1", False, "other")
    press(page, "s")
    expect(page.get_by_text("other marked them different. That still applies")).to_be_visible()
    expect(page.locator(".figures dd")).to_have_text(["0", "1", "1"])
    press(page, "o")
    assert catalogue.matches() == [True]
    press(page, "u")
    [label] = catalogue.labels()
    assert (label["match"], label["by"], label["disputed"]) == (False, "other", False)


def test_past_labels_are_found_and_changed(page, catalogue):
    catalogue.open(page, MUGS)
    catalogue.label("0", "1", True, "other")
    catalogue.label("13", "14", True, "one")
    follow(page.get_by_role("link", name="Past labels"))
    listed = page.get_by_role("list", name="Labels").get_by_role("listitem")
    expect(listed).to_have_count(2)
    assert_fits_a_phone(page)
    page.get_by_label("Name or id").fill("GLAZED tall")
    page.keyboard.press("Enter")
    page.reload()
    expect(listed).to_have_count(1)
    expect(button(listed, "Withdraw mine")).to_have_count(0)
    button(listed, "Mark different").press("Enter")
    expect(listed).to_contain_text("Disagreement")
    expect(listed).to_contain_text("other: the same")
    expect(listed.locator(":focus")).to_have_count(1)
    assert catalogue.matches() == [True, False]
    button(listed, "Withdraw mine").click()
    expect(listed).not_to_contain_text("Disagreement")
    assert catalogue.matches() == [True, True]
