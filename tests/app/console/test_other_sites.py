"""What a real browser lets the pages of OpenRefine, and of any other site, do to the service."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from tests.app.api.reconcile.refine import MARKUP, SERVICE, Refine, page_address
from tests.support.processes import wait_for

READ = "url => fetch(url).then(answer => answer.json()).catch(() => 'hidden')"
POST_BLINDLY = (
    "async url => { await fetch(url, {method: 'POST', mode: 'no-cors'}).catch(() => {}) }"
)
FRAME = """url => new Promise(onload => document.body.append(Object.assign(
    document.createElement('iframe'), {sandbox: '', src: url, onload: () => onload()})))"""


class BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<body>")


@contextmanager
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), BlankPage) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://localhost:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def openrefine():
    with site() as address:
        yield address


@pytest.fixture(scope="module")
def service(start_service, openrefine):
    with start_service("--no-worker", SAMESKU_ALLOWED_ORIGINS=openrefine) as started:
        Refine(started.http).stock()
        yield started


def test_openrefine_reads_the_manifest_and_frames_a_preview_as_text(page, service, openrefine):
    page.goto(openrefine)
    manifest = page.evaluate(READ, service.url + SERVICE)
    page.evaluate(FRAME, page_address(manifest["preview"]["url"], "<b>"))
    heading = page.frame_locator("iframe").get_by_role("heading")
    expect(heading).to_have_text(MARKUP)
    expect(heading).to_have_css("font-size", "15px")


def test_another_site_can_neither_read_nor_change_nor_frame_anything(browser, service):
    with site() as address, browser.new_page() as page:
        page.goto(address)
        for path in (SERVICE, "/v1/catalogs/shop/products"):
            assert page.evaluate(READ, service.url + path) == "hidden"
        page.evaluate(POST_BLINDLY, f"{service.url}/v1/catalogs/shop/dedupe")
        for path in (f"{SERVICE}/preview?id=black", "/docs"):
            page.evaluate(FRAME, service.url + path)
        # A frame's address may be reported after it has loaded, during any later call.
        wait_for(lambda: page.evaluate("true") and all(frame.url for frame in page.frames))
        assert [frame.url for frame in page.frames[1:]] == ["chrome-error://chromewebdata/"] * 2
    assert service.http.get("/v1/jobs").json()["jobs"] == []
