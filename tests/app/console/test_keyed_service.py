"""A new installation with API keys. It has no worker, so a test can stand in for one."""

import pytest
from playwright.sync_api import expect

from app.jobs import leases, queue
from app.jobs.running import RunningJob
from app.jobs.tables import jobs
from app.services import open_services
from app.settings import Settings
from app.train.job import EpochLog
from tests.app.console.shops import exports
from tests.app.console.steps import (
    assert_fits_a_phone,
    button,
    card,
    lose_replies,
    settle,
    sign_in,
    sign_in_first,
)
from tests.app.train.matchers import SOUND
from tests.support.admin import TOKEN, bearer
from tests.support.models import save
from training.loop import EpochReport


@pytest.fixture(scope="module")
def service(start_service):
    with start_service("--no-worker", SAMESKU_API_KEYS="wrïter,reader:ro") as started:
        yield started


def open_as(page, secret, address):
    sign_in_first(page, secret)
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
    settle(page)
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


@pytest.fixture
def stored(service_home):
    with open_services(Settings(home=service_home)) as services:
        yield services.database


@pytest.fixture
def states(service):
    """`states(name)` lists those of a model's jobs. The model can be trained on a text."""
    text = "\n".join(f"Fenwold desk lamp {watts} W" for watts in range(400))
    service.http.post(
        "/v1/admin/datasets", files={"file": ("names.txt", text)}, headers=bearer(TOKEN)
    ).raise_for_status()

    def of(name):
        listed = service.http.get(f"/v1/jobs?subject=model:{name}", headers=bearer(TOKEN))
        return [job["state"] for job in listed.json()["jobs"]]

    return of


def test_retraining_that_is_started_twice_and_cancelled_leaves_no_job(page, window, states):
    with window.new_page() as other:
        for tab in (page, other):
            open_as(tab, TOKEN, "/#/models?name=ngram")
            expect(button(tab, "Retrain")).to_be_visible()
        lose_replies(page, "**/training-jobs", times=1)
        for tab in (page, other):
            button(tab, "Retrain").dblclick()
            expect(tab.get_by_text("Waiting for a worker")).to_be_visible()
    assert states("ngram") == ["queued"]
    button(card(page, "Training"), "Cancel").click()
    expect(card(page, "Training")).to_contain_text("The training was cancelled")
    assert states("ngram") == ["cancelled"]


def test_jobs_that_a_program_queued_are_shown_and_cancelled_too(page, service, states):
    for _ in range(2):
        service.http.post("/v1/admin/training-jobs", json={"kind": "rnn"}, headers=bearer(TOKEN))
    open_as(page, TOKEN, "/#/models?name=rnn")
    expect(card(page, "Training")).to_contain_text("1 more job")
    button(card(page, "Training"), "Cancel").click()
    expect(card(page, "Training")).to_contain_text("The training was cancelled")
    assert states("rnn") == ["cancelled"] * 2


def test_a_job_that_expires_while_it_is_watched_is_called_so(page, stored, complaints):
    with stored.write() as connection:
        job = queue.enqueue_job(connection, queue.JobRequest("training", {}, "model:bengio"))
    open_as(page, TOKEN, "/#/models?name=bengio")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    with stored.write() as connection:
        connection.execute(jobs.delete().filter_by(id=job.id))
    expect(card(page, "Training")).to_contain_text("ended too long ago")
    complaints.remove(404)


def test_roll_back_goes_back_one_version_whatever_is_repeated(page, service, stored, complaints):
    def assert_active(version):
        expect(page.get_by_role("row", name="Active").get_by_role("cell").first).to_have_text(
            version
        )
        models = service.http.get("/v1/models", headers=bearer(TOKEN)).json()["models"]
        assert [str(each["version"]) for each in models if each["name"] == "own"] == [version]

    for _ in range(5):
        save(stored, "own", SOUND, activate=True)
    open_as(page, TOKEN, "/#/models?name=own")
    button(page, "Roll back").click()
    expect(page.get_by_text("Version 4 now answers")).to_be_visible()
    button(page, "Roll back").hover()
    page.mouse.down(click_count=2)  # The second half of a double-click, on the new button.
    page.mouse.up(click_count=2)
    settle(page)
    assert_active("4")

    lose_replies(page, "**/rollback?*", times=1)
    button(page, "Roll back").click()
    assert_active("3")

    service.http.post("/v1/admin/models/own/rollback", headers=bearer(TOKEN)).raise_for_status()
    button(page, "Roll back").click()
    expect(page.get_by_role("alert")).to_contain_text("no longer active")
    assert_active("2")
    complaints.remove(409)
