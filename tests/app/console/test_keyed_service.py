"""A new installation with API keys. It has no worker, so a test can stand in for one."""

import pytest
from playwright.sync_api import expect

from app.jobs import leases, queue
from app.jobs.running import RunningJob
from app.services import open_services
from app.settings import Settings
from app.train.job import EpochLog
from tests.app.console.shops import exports
from tests.app.console.steps import assert_fits_a_phone, button, card, sign_in
from tests.support.admin import TOKEN
from training.loop import EpochReport


@pytest.fixture(scope="module")
def service(start_service):
    with start_service("--no-worker", SAMESKU_API_KEYS="wrïter,reader:ro") as started:
        yield started


def open_as(page, secret, address):
    page.goto("/#/compare?left=")
    button(page, "Sign in").click()
    sign_in(page, secret)
    expect(button(page, "Sign out")).to_be_visible()
    page.goto(address)


def test_a_key_is_asked_for_kept_and_forgotten(page, complaints):
    page.goto("/#/catalogues")
    ask = button(page.get_by_role("main"), "Sign in")
    ask.click()
    sign_in(page, "wrïter")
    expect(page.get_by_text("No catalogues yet")).to_be_visible()
    page.reload()
    expect(page.get_by_text("No catalogues yet")).to_be_visible()
    button(page, "Sign out").click()
    expect(ask).to_be_visible()
    assert complaints == [401, 401]
    complaints.clear()


def test_a_wrong_key_gets_a_message_and_signs_nobody_in(page):
    page.goto("/#/compare?left=")
    button(page, "Sign in").click()
    sign_in(page, "writer")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("not known here")
    button(page, "Cancel").click()
    expect(button(page, "Sign in")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0


def test_a_key_that_was_revoked_is_forgotten(page, complaints):
    open_as(page, "reader", "/#/compare?left=")
    page.evaluate("sessionStorage.setItem(sessionStorage.key(0), 'revoked')")
    page.goto("/#/catalogues")
    expect(page.get_by_role("main")).to_contain_text("not known here")
    expect(button(page, "Sign out")).to_have_count(0)
    complaints.remove(401)


def test_a_read_only_key_is_told_what_it_lacks(page, complaints):
    open_as(page, "reader", "/#/catalogues")
    page.get_by_label("Drop a file here").set_input_files(exports()[0])
    expect(page.get_by_text("This key is read-only")).to_be_visible()
    page.goto("/#/models")
    expect(card(page, "Versions")).to_contain_text("Active")
    expect(card(page, "Versions")).to_contain_text("needs the admin token")
    assert complaints == [403, 403]
    complaints.clear()


def test_empty_pages_say_what_to_do(page):
    open_as(page, TOKEN, "/#/review")
    expect(page.get_by_role("link", name="Import a file")).to_be_visible()
    page.goto("/#/models")
    expect(page.get_by_text("Nothing to compare yet")).to_be_visible()
    assert_fits_a_phone(page)


def test_the_loss_curve_grows_until_the_job_is_cancelled(page, service_home):
    with open_services(Settings(home=service_home)) as services:
        with services.database.write() as connection:
            queue.enqueue_job(connection, queue.JobRequest("training", {}, "model:averaged"))
        log = EpochLog(RunningJob(services, leases.claim_job(services.database, ["training"], 60)))
        log(EpochReport(1, 9, 0.7, 0.5))
        log(EpochReport(2, 9, 0.5, 0.6))
        open_as(page, TOKEN, "/#/models?name=averaged")
        training = card(page, "Training")
        expect(training.locator("circle")).to_have_count(2)
        log(EpochReport(3, 9, 0.4, 0.7))
    expect(training.locator("circle").last).to_have_text("Loss, at 3: 0.4")
    button(training, "Cancel").click()
    expect(training).to_contain_text("The training was cancelled")
