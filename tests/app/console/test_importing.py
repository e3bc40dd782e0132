"""An import is previewed before it happens, knows its shop, and can be undone."""

import csv
import io

import pytest
from playwright.sync_api import expect

from tests.app.catalog.feeds import feed
from tests.app.console.steps import (
    assert_accessible,
    assert_fits_a_phone,
    button,
    card,
    csv_file,
    downloaded,
    drop,
    figures,
    import_chosen_file,
    lose_replies,
    operate,
    settle,
    stock,
    tab_to,
)

REPLACE = "Remove this shop’s products that the file lacks"
SAME_SHOP = "This file is from that shop"
FIRST_WEEK = "Nr,Ware,Netto\n1,Kettle,20\n2,Toaster,30\n3,Mug,4\n"
SECOND_WEEK = "Nr,Ware,Netto\n1,Kettle,22\n2,Toaster,30\n4,Jug,9\n"


@pytest.fixture
def catalogue(request):
    return request.node.name[-40:]


@pytest.fixture
def choose(page, catalogue):
    def choose_file(text, name="export.csv"):
        page.goto("/#/catalogues")
        expect(page.get_by_role("heading", name="Catalogues", exact=True)).to_be_visible()
        drop(page, name, text)
        page.get_by_label("Catalogue", exact=True).fill(catalogue)
        page.keyboard.press("Tab")
        settle(page)

    return choose_file


@pytest.fixture
def stored(service, catalogue):
    def products():
        found = service.http.get(f"/v1/catalogs/{catalogue}/products").json()
        return {each["id"]: (each["name"], each["price"]) for each in found.get("products", [])}

    return products


def shop_box(page):
    return page.get_by_label("Shop", exact=True)


def preview(page):
    button(page, "Preview changes").click()
    return card(page, "What will change")


def import_first_week(page, choose):
    choose(FIRST_WEEK, "acme-0105.csv")
    for field, heading in [("name", "Ware"), ("id", "Nr"), ("price", "Netto")]:
        page.locator(f"select[name={field}]").select_option(heading)
    import_chosen_file(page, "3 added")


def undo(page, name):
    button(card(page, "History"), name).click()
    return page.get_by_role("dialog")


def test_next_weeks_file_has_its_shop_and_columns_and_is_previewed(page, choose, stored):
    import_first_week(page, choose)
    before = stored()
    drop(page, "acme-0112.csv", SECOND_WEEK)
    expect(shop_box(page)).to_have_value("acme")
    expect(page.get_by_text("As they were for acme-0105.csv")).to_be_visible()
    expect(page.locator("select[name=price]")).to_have_value("Netto")
    page.get_by_label(REPLACE).check()
    changes = preview(page)
    expect(figures(changes)).to_have_text(["Added1", "Changed1", "Removed1", "Unchanged1"])
    expect(changes.get_by_role("row", name="Kettle acme/1 Price 20 22")).to_be_visible()
    expect(changes.get_by_role("group", name="Removed products")).to_contain_text("Mug")
    assert stored() == before
    assert_accessible(page)
    assert_fits_a_phone(page)
    button(page, "Import").click()
    expect(page.get_by_text("1 added, 1 changed, 1 removed, 1 unchanged.")).to_be_visible()
    assert stored() == {"acme/1": ("Kettle", 22), "acme/2": ("Toaster", 30), "acme/4": ("Jug", 9)}


def test_an_edit_withdraws_the_preview(page, choose):
    choose(feed(2))
    expect(preview(page)).to_be_visible()
    shop_box(page).fill("other")
    expect(button(page, "Import")).to_have_count(0)
    expect(preview(page)).to_contain_text("other/")


def test_the_history_undoes_any_import_and_counts_first(page, choose, stored):
    import_first_week(page, choose)
    drop(page, "acme-0112.csv", SECOND_WEEK)
    import_chosen_file(page, "1 added, 1 changed")
    question = undo(page, "Undo: acme-0105.csv")
    expect(question).to_contain_text("Removed, as it added them: 2 products")
    expect(question).to_contain_text("left alone: 1 product")
    assert_accessible(page)
    button(question, "Cancel").click()
    assert len(stored()) == 4

    button(undo(page, "Undo: acme-0112.csv"), "Undo").click()
    expect(page.get_by_text("Last undo: 1 changed, 1 removed.")).to_be_visible()
    expect(page.get_by_text("3 products", exact=True)).to_be_visible()
    assert stored()["acme/1"] == ("Kettle", 20)
    page.reload()
    expect(page.get_by_role("row", name="acme-0112.csv")).to_contain_text("Undone")
    assert_accessible(page)
    assert_fits_a_phone(page)


def test_a_cut_off_feed_removes_nothing_until_the_visitor_agrees(page, choose, stored):
    choose(feed(40))
    import_chosen_file(page, "40 added")
    drop(page, "export.csv", feed(3))
    page.get_by_label(REPLACE).check()
    alert = preview(page).get_by_role("alert")
    expect(alert).to_contain_text("37 of the 40 products")
    expect(alert).not_to_contain_text("allow_shrink")
    button(page, "Import").click()
    expect(page.get_by_label("The file is whole")).to_be_focused()
    page.keyboard.press("Space")
    button(page, "Import").click()
    expect(page.get_by_text("Last import: 37 removed, 3 unchanged")).to_be_visible()
    assert len(stored()) == 3


def test_another_shops_file_of_the_same_name_replaces_nothing(page, choose, stored):
    choose("id,name\n1,Kettle\n")
    import_chosen_file(page, "1 added")
    drop(page, "export.csv", "id,name\n1,Toaster\n")
    preview(page)
    expect(page.get_by_label(SAME_SHOP)).to_be_focused()
    shop_box(page).fill("south")
    import_chosen_file(page, "1 added")
    expect(page.get_by_text("2 products", exact=True)).to_be_visible()
    assert stored() == {"export/1": ("Kettle", None), "south/1": ("Toaster", None)}


def test_a_renamed_file_updates_its_shop_once_that_is_agreed(page, choose, stored):
    choose("id,name,price\n1,Kettle,20\n", "acme.csv")
    import_chosen_file(page, "1 added")
    drop(page, "prices.csv", "id,name,price\n1,Kettle,22\n")
    page.get_by_label(SAME_SHOP).check()
    import_chosen_file(page, "1 changed")
    assert stored() == {"acme/1": ("Kettle", 22)}


def test_products_with_no_shop_are_updated(page, choose, stored, service, catalogue):
    stock(service, catalogue, ["Kettle"])
    choose("id,name,price\n0,Kettle,22\n")
    expect(page.get_by_label("Put the shop before each id")).to_have_count(0)
    import_chosen_file(page, "1 changed")
    assert stored() == {"0": ("Kettle", 22)}


def test_two_shops_in_one_file_may_share_an_id(page, choose, stored):
    choose("id,name,shop\n1,Kettle,north\n1,Toaster,south\n")
    expect(shop_box(page)).to_be_disabled()
    import_chosen_file(page, "2 added")
    assert stored() == {"north/1": ("Kettle", None), "south/1": ("Toaster", None)}


def test_prices_that_name_no_currency_are_given_one_which_is_remembered(
    page, service, catalogue, choose, complaints
):
    box = page.get_by_label("These prices are in")
    choose("id,name,price\n1,Kettle,20\n2,Mug,4 USD\n3,Jug,\n", "acme-0105.csv")
    box.fill("xyz")
    button(page, "Preview changes").click()
    expect(page.get_by_role("alert")).to_contain_text("Give a code, such as EUR")
    complaints.remove(422)
    box.fill("eur")
    assert_accessible(page)
    import_chosen_file(page, "3 added")
    choose("id,name,price\n1,Kettle,20\n4,Pan,9\n", "acme-0112.csv")
    expect(box).to_have_value("EUR")
    import_chosen_file(page, "1 added, 1 unchanged")
    stored = service.http.get(f"/v1/catalogs/{catalogue}/products").json()["products"]
    assert [each["currency"] for each in stored] == ["EUR", "USD", None, "EUR"]


def test_every_bad_row_is_listed_with_what_to_do_on_the_page(page, choose, stored):
    choose("id,name\n1,Kettle\n1,Jug\n" + "".join(f"{id},\n" for id in range(2, 31)))
    changes = preview(page)
    rows = changes.get_by_role("list", name="Rows that cannot be read").get_by_role("listitem")
    expect(rows).to_have_count(30)
    expect(rows.first).to_contain_text("Row 2 has the id '1' too")
    expect(rows.first).to_contain_text("set the Id column to “Do not use”")
    expect(changes).to_contain_text("Correct the file and choose it again")
    assert not any(each in changes.inner_text() for each in ("--", "`", "option"))
    assert_accessible(page)
    listed = csv.DictReader(io.StringIO(downloaded(page, "Download CSV").decode("utf-8-sig")))
    assert [int(each["row"]) for each in listed if each["row"]] == list(range(3, 33))
    button(page, "Import without 30 rows").click()
    expect(page.get_by_text("Last import: 1 added, 30 skipped")).to_be_visible()
    assert stored() == {"export/1": ("Kettle", None)}


def test_a_file_that_was_saved_again_must_be_chosen_again(page, tmp_path):
    (path := tmp_path / "mended.csv").write_text("id,name\n1,Kettle\n2,\n")
    page.goto("/#/catalogues")
    page.get_by_label("Drop a file here").set_input_files(path)
    expect(preview(page)).to_be_visible()
    path.unlink()
    button(page, "Import without 1 row").click()
    expect(page.get_by_role("alert")).to_contain_text("changed or moved since you chose it")


def test_a_lost_reply_imports_once(page, choose):
    choose(feed(2))
    expect(preview(page)).to_be_visible()
    lose_replies(page, "**/import", times=1)
    button(page, "Import").dblclick()
    expect(page.get_by_text("Last import: 2 added")).to_be_visible()
    expect(card(page, "History").get_by_role("row", name="export.csv")).to_have_count(1)


def test_the_keyboard_alone_imports_and_undoes(page, stored, catalogue):
    page.goto("/#/catalogues")
    tab_to(page, page.get_by_label("Drop a file here"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files(csv_file("keys.csv", feed(2)))
    tab_to(page, page.get_by_label("Catalogue", exact=True))
    page.keyboard.type(catalogue)
    for name in ("Preview changes", "Import", "Undo: keys.csv"):
        operate(page, button(page, name))
    expect(button(page.get_by_role("dialog"), "Cancel")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Last undo: 2 removed")).to_be_visible()
    assert stored() == {}
