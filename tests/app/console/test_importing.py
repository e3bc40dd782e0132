"""An import that would lose products is refused, and the page shows the way on."""

from playwright.sync_api import expect

from tests.app.catalog.feeds import feed
from tests.app.console.steps import assert_fits_a_phone, button, card, drop, open_section, settle

REPLACE = "Remove this shop’s products that the file lacks"
SHRINK = "Even if that is a large share of them"
PREFIX = "Put each row’s shop before its id"
SAME_SHOP = "This file is from that same shop"


def import_into(page, catalogue, text, *ticks):
    page.goto("/#/catalogues")
    expect(page.get_by_role("heading", name="Catalogues", exact=True)).to_be_visible()
    settle(page)
    drop(page, "export.csv", text)
    page.get_by_label("Catalogue", exact=True).fill(catalogue)
    for label in ticks:
        page.get_by_label(label).check()
    button(page, "Import").click()


def test_a_cut_off_feed_is_refused_then_allowed_and_then_undone(page):
    import_into(page, "cut", feed(40))
    expect(page.get_by_text("Last import: 40 added")).to_be_visible()
    import_into(page, "cut", feed(3), SAME_SHOP, REPLACE)
    expect(page.get_by_role("alert")).to_contain_text("37 of the 40 products")
    expect(page.get_by_role("alert")).to_contain_text(f"tick “{SHRINK}”")
    import_into(page, "cut", feed(3), SAME_SHOP, REPLACE, SHRINK)
    expect(page.get_by_text("3 unchanged, 37 removed")).to_be_visible()
    assert_fits_a_phone(page)
    button(page, "Undo import").click()
    expect(page.get_by_text("The last import was undone.")).to_be_visible()
    expect(page.get_by_text("40 products", exact=True)).to_be_visible()
    page.reload()
    expect(page.get_by_text("The last import was undone.")).to_be_visible()


def test_a_file_of_a_taken_name_replaces_nothing_until_the_visitor_agrees(page, service):
    import_into(page, "twice", "id,name\n1,Kettle\n")
    expect(page.get_by_text("Last import: 1 added")).to_be_visible()
    import_into(page, "twice", "id,name\n1,Toaster\n")
    expect(page.get_by_label(SAME_SHOP)).to_be_focused()
    assert len(service.http.get("/v1/jobs?subject=catalog:twice&kind=import").json()["jobs"]) == 1
    page.get_by_label(SAME_SHOP).check()
    button(page, "Import").click()
    expect(page.get_by_text("1 replaced")).to_be_visible()
    open_section(page, "Products")
    expect(card(page, "Products")).to_contain_text("Toaster")


def test_shops_that_share_an_id_in_one_file_can_be_kept_apart(page, complaints):
    both = "id,name,shop\n1,Kettle,north\n1,Toaster,south\n"
    import_into(page, "mall", both)
    expect(page.get_by_role("alert")).to_contain_text(f"tick “{PREFIX}”")
    settle(page)
    complaints.remove(404)  # The failed import had made no catalogue.
    import_into(page, "mall", both, PREFIX)
    expect(page.get_by_text("Last import: 2 added")).to_be_visible()
