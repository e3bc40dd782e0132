"""Every page passes axe-core, light on a laptop and dark on a phone."""

import pytest
from playwright.sync_api import expect

from tests.app.console.shops import exports, open_market
from tests.app.console.steps import (
    PHONE,
    assert_accessible,
    assert_accessible_now,
    button,
    card,
    follow,
    settle,
    tab_to,
)


@pytest.fixture(scope="module", autouse=True)
def market(service):
    open_market(service, "market")


@pytest.fixture(params=["light", "dark"])
def screen(request, page):
    page.emulate_media(color_scheme=request.param)
    if request.param == "dark":
        page.set_viewport_size(PHONE)
    return page


@pytest.mark.parametrize("menu", ["Pages", "Sections"])
def test_each_page_that_a_menu_leads_to(screen, menu):
    screen.goto("/#/catalogues?name=market")
    settle(screen)
    links = screen.get_by_role("navigation", name=menu).get_by_role("link").all()
    assert len(links) > 3
    for link in links:
        follow(link)
        expect(link).to_have_attribute("aria-current", "page")
        assert_accessible(screen)


def test_a_page_that_is_still_loading(screen):
    unanswered = []
    screen.route("**/products?*", lambda route: unanswered.append(route))
    with screen.expect_request("**/products?*"):
        screen.goto("/#/catalogues?name=market")
    expect(card(screen, "Products").get_by_role("status")).to_have_text("Loading…")
    assert_accessible_now(screen)
    unanswered[0].continue_()
    settle(screen)


def test_a_preview_and_a_dialog(screen):
    screen.goto("/#/catalogues")
    screen.get_by_label("Drop a file here").set_input_files(exports()[0])
    expect(screen.get_by_role("table")).to_be_visible()
    assert_accessible(screen)
    button(screen, "Sign in").click()
    assert_accessible(screen)


def test_the_check_notices_a_fault(page):
    page.goto("/#/catalogues")
    page.evaluate("document.querySelector('header').append(document.createElement('input'))")
    with pytest.raises(AssertionError, match=r"Rule Violated:\s+label"):
        assert_accessible(page)


def test_the_keyboard_skips_the_menus(page):
    page.goto("/#/catalogues?name=market")
    settle(page)
    page.keyboard.press("Tab")
    expect(button(page, "Skip to the page")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_role("searchbox")).to_be_focused()
    tab_to(page, page.get_by_role("link", name="Prices"))
    page.keyboard.press("Enter")
    expect(page.get_by_label("My shop")).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.get_by_label("My shop")).to_be_focused()
