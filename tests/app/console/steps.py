"""What a visitor does, and checks that hold for any page."""

from contextlib import contextmanager, nullcontext

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"width": 375, "height": 740}
MOST_TABS = 80


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


@contextmanager
def leaving(page):
    """Wait until the page is replaced. What causes that returns while the old one still stands."""
    left = page.locator("main > *").element_handle()
    yield
    left.wait_for_element_state("hidden")
    settle(page)


def follow(link):
    expect(link).to_be_visible()
    is_here = link.evaluate("link => link.href === location.href")
    with nullcontext() if is_here else leaving(link.page):
        link.click()


def open_section(page, title):
    follow(page.get_by_role("navigation", name="Sections").get_by_role("link", name=title))
    expect(page.locator(".sections [aria-current]")).to_have_text(title)


def sign_in(page, secret):
    page.get_by_label("API key or admin token").fill(secret)
    page.keyboard.press("Enter")


def sign_in_first(page, secret):
    """Sign in from the masthead, on a page that asks the service nothing."""
    page.goto("#/compare?left=")
    button(page, "Sign in").click()
    with leaving(page):
        sign_in(page, secret)


def review_as(page, name):
    """Give a name on the Review page, which asks for one in each new tab."""
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"Reviewing as {name}")).to_be_visible()
    settle(page)


def lose_replies(page, pattern, times=None):
    """Let requests reach the service, and drop what it answers."""

    def lose(route):
        route.fetch()
        route.abort()

    page.route(pattern, lose, times=times)


def settle(page):
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def search(scope, text):
    scope.get_by_role("searchbox").fill(text)
    scope.get_by_role("searchbox").press("Enter")


def downloaded(page, name):
    """Press a button, and give the bytes that it saves."""
    with page.expect_download() as saved:
        button(page, name).click()
    return saved.value.path().read_bytes()


def tab_to(page, target):
    """Reach a control by the Tab key alone."""
    expect(target).to_be_visible()
    for _ in range(MOST_TABS):
        page.keyboard.press("Tab")
        if target.evaluate("target => target.matches(':focus-visible')"):
            return
    raise AssertionError(f"The keyboard does not reach {target}.")


def operate(page, target):
    """Press a button by the keyboard alone."""
    tab_to(page, target)
    page.keyboard.press("Enter")


def figures(scope):
    return scope.locator(".figures > div")


def assert_accessible(page):
    settle(page)
    assert_accessible_now(page)


def assert_accessible_now(page):
    """Apply axe-core's rules: those of WCAG at levels A and AA, and its best practices."""
    options = {"resultTypes": ["violations"], "preload": False}  # It may not fetch style sheets.
    results = Axe().run(page, options=options | {"rules": {"target-size": {"enabled": True}}})
    assert not results.violations_count, f"{page.url}: {results.generate_report()}"


def assert_fits_a_phone(page):
    settle(page)
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.set_viewport_size(size)


def stock(service, catalogue, names):
    products = [{"id": str(id), "name": name} for id, name in enumerate(names)]
    address = f"/v1/catalogs/{catalogue}/products"
    service.http.put(address, json={"products": products}).raise_for_status()


def csv_file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def import_chosen_file(page, outcome):
    button(page, "Preview changes").click()
    button(page, "Import").click()
    expect(page.get_by_text(f"Last import: {outcome}")).to_be_visible()


def drop(page, name, text):
    dragged = page.evaluate_handle(
        """([name, text]) => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([text], name));
            return dragged;
        }""",
        [name, text],
    )
    page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": dragged})
