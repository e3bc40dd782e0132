"""Each page by itself: what it shows, its keys, its errors, and hostile names."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import Error, expect

from tests.app.console.shops import MARKUP
from tests.app.console.steps import (
    assert_fits_a_phone,
    button,
    card,
    csv_file,
    drop,
    follow,
    import_chosen_file,
    leaving,
    open_section,
    review_as,
    settle,
)


def test_compare_opens_on_an_example_and_follows_the_typing(page):
    page.goto("/")
    expect(page.locator(".verdict")).to_be_visible()
    expect(card(page, "Evidence").get_by_role("listitem").first).to_be_visible()
    assert_fits_a_phone(page)
    page.get_by_label("Left listing").fill("")
    expect(page.get_by_text("Type two product names")).to_be_visible()
    page.get_by_label("Left listing").fill("iPhone 5 Black")
    page.get_by_label("Right listing").fill("iPhone Five ")
    page.keyboard.type("White")
    for _ in ("typed", "reloaded"):
        expect(page.get_by_role("list", name="Conflicts")).to_have_text("Colour black ≠ white")
        expect(page.get_by_role("row", name="5 the same five")).to_be_visible()
        page.reload()


@pytest.mark.parametrize(
    ("left", "right", "verdict", "leading"),
    [
        ("Toshiba 40RV525U 40' LCD HDTV Piano Black", "Toshiba LCD HDTV 40RV525U", "Same", "For"),
        ("Sprinti Sambi 2 l PET", "Cola Sambi 2 l PET", "Different", "Against"),
        ("Acme Mixer 3 Pro", "Acme Mixer 3 free shipping", "Different", "Against"),
    ],
)
def test_an_explanation_is_plain_and_agrees_with_the_verdict(page, left, right, verdict, leading):
    page.goto(f"/#/compare?{urlencode({'left': left, 'right': right})}")
    expect(page.locator(".verdict")).to_contain_text(f"{verdict} item")
    evidence = card(page, "Evidence")
    expect(evidence.get_by_role("heading", level=3).first).to_have_text(f"{leading} a match")
    expect(evidence.get_by_role("list", name="Against").get_by_text("Both")).to_have_count(0)
    expect(evidence.get_by_role("list", name="For").get_by_text("Only one")).to_have_count(0)
    assert not re.search("log-odds|one-sided|tier|wording", page.inner_text("main"), re.IGNORECASE)


def test_a_slow_answer_never_replaces_a_later_one(page):
    held = []
    page.route("**/v1/match", lambda route: held.append(route), times=1)
    page.goto("/")
    expect(page.get_by_text("Loading…")).to_be_visible()
    button(page, "Other colour").click()
    expect(page.locator(".verdict")).to_contain_text("Different items")
    with page.expect_request_finished(lambda request: request == held[0].request):
        held[0].continue_()
    page.wait_for_timeout(200)
    expect(page.locator(".verdict")).to_contain_text("Different items")


def test_each_page_tells_of_an_outage_and_recovers(page):
    for name in ("compare", "catalogues", "review", "models", "explore"):
        page.route("**/v1/**", lambda route: route.abort())
        page.goto(f"/#/{name}")
        expect(page.get_by_role("alert")).to_contain_text("Samesku cannot be reached")
        page.unroute("**/v1/**")
        button(page, "Try again").click()
        settle(page)
        expect(page.get_by_role("alert")).to_have_count(0)


def test_the_apis_errors_are_shown_in_words(page, complaints):
    page.goto("/#/catalogues")
    page.get_by_label("Drop a file here").set_input_files(csv_file("empty.csv", ""))
    expect(page.get_by_role("alert")).to_contain_text("empty.csv: The file is empty")
    expect(button(page, "Preview changes")).to_be_disabled()
    page.goto("/#/catalogues?name=absent")
    expect(page.locator(".empty")).to_contain_text("'absent'")
    complaints.remove(422)
    complaints.remove(404)


def test_compare_says_which_words_a_version_ignores(page):
    def ignoring(route):
        route.continue_(post_data=route.request.post_data_json | {"ignore": ["colour"]})

    page.route("**/v1/align", ignoring)
    page.goto("/")
    expect(card(page, "Word by word")).to_contain_text("learnt to ignore: colour")


def test_every_model_of_words_can_be_explored(page, service):
    models = service.http.get("/v1/models").json()["models"]
    for model in (each for each in models if each["kind"] != "context"):
        page.goto(f"/#/explore?name={model['name']}")
        expect(page.get_by_role("combobox", name="Model")).to_have_value(model["name"])
        assert_fits_a_phone(page)
        expect(page.locator(".questions .card").first).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)
        expect(page.locator(".map")).to_have_count(1 if model["dimensions"] else 0)
    expect(page.get_by_role("option", name="context")).to_have_count(0)


def test_a_poor_translation_is_marked(page):
    page.goto("/#/explore?name=translation")
    form = card(page, "Translate words")
    form.get_by_label("Words").fill("wardrobe trivet")
    button(form, "Ask").click()
    expect(form).to_contain_text("armario")
    expect(form.get_by_text("probably wrong")).to_have_count(1)


def test_a_neighbour_leads_to_its_own(page):
    page.goto("/#/explore")
    expect(page.get_by_role("heading", name="Nearest to “sofa”")).to_be_visible()
    neighbour = card(page, "Words").get_by_role("listitem").get_by_role("button").first
    word = neighbour.inner_text()
    neighbour.press("Enter")
    expect(page.get_by_role("heading", name=f"Nearest to “{word}”")).to_be_visible()
    expect(page.locator(".map .centre")).to_have_text(word)


def test_markup_in_a_name_stays_text(page):
    def assert_is_text(scope):
        expect(scope.get_by_text(MARKUP).first).to_be_visible()
        expect(page.locator("main :is(img, script, i)")).to_have_count(0)

    quoted = MARKUP.replace('"', '""')
    page.goto("/#/catalogues")
    drop(page, "<i>.csv", f'id,name\n1,"{quoted}"\n2,"{quoted}"\n3,"{quoted} XL"\n')
    assert_is_text(page.get_by_role("table"))
    page.get_by_label("Catalogue", exact=True).fill("<i> 100%?#&")
    import_chosen_file(page, "3 added")
    open_section(page, "Products")
    assert_is_text(card(page, "Products"))
    open_section(page, "Duplicates")
    button(page, "Find duplicates").click()
    assert_is_text(card(page, "Items"))
    assert_fits_a_phone(page)
    follow(page.get_by_role("link", name="Review pairs"))
    review_as(page, "one")
    assert_is_text(page.locator(".pair"))
    with leaving(page):
        page.goto(f"/#/compare?{urlencode({'left': MARKUP, 'right': 'Kettle'})}")
    assert_is_text(page)


def test_the_browser_itself_refuses_markup(page, complaints):
    page.goto("/")
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("markup => { document.body.innerHTML = markup }", MARKUP)
    settle(page)
    complaints[:] = [each for each in complaints if "TrustedHTML" not in str(each)]


def test_try_it_out_works_in_the_docs(page):
    page.goto("/docs")
    operation = page.locator("#operations-Matching-match_pair")
    operation.locator(".opblock-summary-control").click()
    button(operation, "Execute").click()
    answer = operation.locator(".live-responses-table .response")
    expect(answer).to_contain_text("200")
    expect(answer).to_contain_text('"match": true')


def test_prices_are_previewed_imported_and_shown(page):
    rows = 'name,Kost,description\nTall mug,"1.299,00 €",<p>Glazed</p>\nWide mug,ask,\n'
    page.goto("/#/catalogues")
    page.get_by_label("Drop a file here").set_input_files(csv_file("mugs.csv", rows))
    page.locator("select[name=price]").select_option("Kost")
    expect(page.get_by_role("row", name="Tall mug")).to_contain_text("1,299.00 EUR")
    expect(page.get_by_text("Row 3, Kost: 'ask' is not a price")).to_be_visible()
    import_chosen_file(page, "2 added")
    expect(page.get_by_text("Cells to check: 1")).to_be_visible()
    open_section(page, "Products")
    expect(card(page, "Products")).to_contain_text("Price 1,299.00 EUR")
    expect(card(page, "Products")).to_contain_text("Description Glazed")
