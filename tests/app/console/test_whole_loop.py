"""From two shop exports to a retrained model and back, all through the pages."""

import csv
import re
from collections import Counter

from playwright.sync_api import expect

from tests.app.console.shops import exports
from tests.app.console.steps import (
    assert_fits_a_phone,
    button,
    card,
    follow,
    import_chosen_file,
    open_section,
    review_as,
    settle,
    sign_in,
)
from tests.support.admin import TOKEN

LABELS_OF_A_CLASS = 10
TRAINING_MS = 300_000


def test_upload_dedupe_review_retrain_and_roll_back(page, service, complaints):
    import_both_shops(page)
    search(page)
    dedupe_and_download(page)
    review(page, service)
    retrain(page)
    complaints.remove(404)  # The catalogue's model had no versions while it trained.
    switch_versions(page, service)


def import_both_shops(page):
    guessable, puzzling = exports()
    page.goto("/#/catalogues")
    page.get_by_label("Drop a file here").set_input_files(guessable)
    expect(page.get_by_role("combobox", name="Name")).to_have_value("title")
    expect(
        page.get_by_role("cell", name="Fenwold KT-110 Electric Kettle 1.7 L Black")
    ).to_be_visible()
    assert_fits_a_phone(page)
    page.get_by_label("Catalogue", exact=True).fill("kitchen")
    import_chosen_file(page, "60 added")

    page.get_by_label("Drop a file here").set_input_files(puzzling)
    expect(page.get_by_text("No name column among")).to_be_visible()
    expect(button(page, "Preview changes")).to_be_disabled()
    page.get_by_role("combobox", name="Name").select_option("Ware")
    import_chosen_file(page, "40 added")
    expect(page.get_by_text("100 products")).to_be_visible()


def search(page):
    open_section(page, "Products")
    listed = card(page, "Products").locator(".product")
    expect(listed).to_have_count(12)
    button(card(page, "Products"), "Show more").click()
    expect(listed).to_have_count(24)
    page.get_by_role("searchbox").fill("Lumora lamp DL440 white")
    page.keyboard.press("Enter")
    expect(listed.first).to_contain_text(re.compile("Lumora.*440.*(White|wht)", re.IGNORECASE))


def dedupe_and_download(page):
    open_section(page, "Duplicates")
    page.get_by_label("One product from each shop").check()
    button(page, "Find duplicates").click()
    expect(page.locator(".item").first).to_contain_text("2 listings")
    assert_fits_a_phone(page)
    with page.expect_download() as saved:
        button(page, "Download CSV").click()
    rows = csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines())
    clusters = {row["id"]: row["cluster"] for row in rows}
    assert len(clusters) == 100
    assert clusters["northgate/100"] == clusters["haushalt/100"] != clusters["haushalt/101"]


def review(page, service):
    def seeded(route):
        route.continue_(post_data=route.request.post_data_json | {"seed": 0})

    # The queue draws at random, and a seed makes every run label the same pairs.
    page.route("**/review/claim", seeded)
    follow(page.get_by_role("link", name="Review pairs"))
    review_as(page, "one")
    given = Counter()
    while min(given[True], given[False]) < LABELS_OF_A_CLASS:
        expect(page.locator(".figures dd")).to_have_text([str(given[True]), str(given[False])])
        expect(page.locator("[aria-live][aria-busy]")).to_have_count(0)
        left, right = re.findall(r"Id \w+/(\d+)", page.locator(".pair").inner_text())
        page.keyboard.press("s" if left == right else "d")
        given[left == right] += 1
    expect(page.locator(".figures dd")).to_have_text([str(given[True]), str(given[False])])
    assert_fits_a_phone(page)
    labels = service.http.get("/v1/feedback?catalog=kitchen").json()["labels"]
    assert Counter(label["match"] for label in labels) == given


def retrain(page):
    button(page, "Retrain").click()
    sign_in(page, TOKEN)
    training = card(page, "Training")
    expect(training.get_by_role("progressbar")).to_be_visible()
    expect(training.get_by_text(re.compile("^Version 1 (went|was)"))).to_be_visible(
        timeout=TRAINING_MS
    )
    expect(training.locator("circle").nth(1)).to_be_visible()
    comparison = card(page, "Old beside new")
    expect(comparison.get_by_role("columnheader")).to_contain_text(
        ["1 of equivalence (old)", "1 (new)"]
    )
    for measure in ("Precision", "Recall"):
        chart = comparison.get_by_role("img", name=f"{measure} against Threshold")
        expect(chart.locator("polyline")).to_have_count(2)
    assert_fits_a_phone(page)


def switch_versions(page, service):
    """The gate may or may not have let the catalogue's own model go live."""
    own, shared = "equivalence.kitchen", "equivalence"
    if button(page, "Activate version 1").is_visible():
        switch(page, service, "Activate version 1", "Version 1", own)
    switch(page, service, "Roll back", "Version 1 of equivalence", shared)
    switch(page, service, "Activate version 1", "Version 1", own)


def switch(page, service, command, announced, name):
    button(page, command).click()
    expect(page.get_by_text(f"{announced} now answers")).to_be_visible()
    settle(page)
    found = service.http.post("/v1/catalogs/kitchen/search", json={"product": "a mug"}).json()
    assert found["model"] == {"name": name, "version": 1}
    verdict = service.http.post("/v1/match", json={"left": "a mug", "right": "a jug"}).json()
    assert verdict["model"] == {"name": "equivalence", "version": 1}
