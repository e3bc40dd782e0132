"""What the client repeats and how long it waits, against a scripted service."""

import time
from email.utils import formatdate

import httpx2
import pytest

import samesku

JOB = dict.fromkeys(["subject", "result", "error", "started_at", "finished_at"]) | {
    "id": "j1",
    "kind": "import",
    "state": "running",
    "progress": {},
    "attempts": 1,
    "created_at": "2026-01-01T00:00:00Z",
}


def problem(status, code, **headers):
    return httpx2.Response(status, json={"code": code, "detail": "No."}, headers=headers)


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", (slept := []).append)
    return slept


@pytest.fixture
def scripted(pauses):
    """`scripted(*answers)` gives a client, and its requests. The last answer is repeated."""

    def make(*answers, **options):
        def answer(request):
            requests.append(request)
            if isinstance(own := answers[min(len(requests), len(answers)) - 1], Exception):
                raise own
            return httpx2.Response(own.status_code, headers=own.headers, stream=own.stream)

        requests, transport = [], httpx2.MockTransport(answer)
        return samesku.Client("http://localhost/sku", transport=transport, **options), requests

    return make


@pytest.mark.parametrize(
    ("failure", "safe_attempts", "unsafe_attempts"),
    [
        (httpx2.ConnectError("refused"), 3, 3),
        (problem(503, "overloaded"), 3, 3),
        (httpx2.Response(429, text="Slow down"), 3, 3),
        (httpx2.ReadTimeout(""), 3, 1),
        (httpx2.RemoteProtocolError("closed"), 3, 1),
        (httpx2.Response(502, text="<html>"), 3, 1),
        (problem(503, "database_unavailable"), 3, 1),
        (problem(503, "training_not_installed"), 1, 1),
        (problem(503, "overloaded", **{"Retry-After": "3600"}), 1, 1),
        (problem(500, "internal_error"), 1, 1),
        (problem(422, "blank"), 1, 1),
        (httpx2.Response(301, headers={"Location": "/login"}), 1, 1),
        (httpx2.Response(200, text="<html>"), 1, 1),
    ],
)
def test_an_unsafe_call_is_repeated_only_if_it_did_nothing(
    scripted, failure, safe_attempts, unsafe_attempts
):
    client, requests = scripted(failure, retries=2)
    with pytest.raises(samesku.SameskuError):
        client.search("phones", "Mug")
    assert len(requests) == safe_attempts
    with pytest.raises(samesku.SameskuError):
        client.give_feedback("Mug", "Cup", match=False)
    assert len(requests) == safe_attempts + unsafe_attempts


def test_it_waits_as_long_as_it_is_asked_to_and_otherwise_backs_off(scripted, pauses):
    asked = ["7", formatdate(time.time() + 60, usegmt=True), "soon", "soon"]
    refusals = [problem(503, "overloaded", **{"Retry-After": each}) for each in asked]
    client, requests = scripted(*refusals, httpx2.Response(200, json=JOB))
    assert client.get_job("j1").state == "running"
    assert pauses[0] == 7 and 30 < pauses[1] <= 60 and 0.5 <= pauses[2] <= 1 <= pauses[3] <= 2
    assert requests[0].url == "http://localhost/sku/v1/jobs/j1"


def test_a_job_is_repeated_whole_under_one_key_and_the_next_has_another(scripted, tmp_path):
    (offers := tmp_path / "offers.csv").write_text("name\nMug\n")
    client, requests = scripted(httpx2.ReadTimeout(""), httpx2.Response(202, json=JOB))
    for _ in range(2):
        client.import_table("phones", offers, wait=False)
    lost, repeat, other = (each.headers["Idempotency-Key"] for each in requests)
    assert lost == repeat != other
    assert all(b"name\nMug\n" in each.content for each in requests)


def test_a_download_that_breaks_off_starts_afresh(scripted, tmp_path):
    class CutShort(httpx2.SyncByteStream):
        def __iter__(self):
            yield b"id,name\n1,a longer first attempt"
            raise httpx2.ReadError("reset")

    client, _ = scripted(httpx2.Response(200, stream=CutShort()), httpx2.Response(200, text="id\n"))
    assert client.download("j1", tmp_path / "links.csv").read_text() == "id\n"


def test_waiting_ends_at_its_timeout_or_with_a_cancelled_job(scripted):
    running, cancelled = (JOB | {"state": state} for state in ("running", "cancelled"))
    client, _ = scripted(*(httpx2.Response(200, json=each) for each in (running, cancelled)))
    with pytest.raises(TimeoutError, match="still running"):
        client.wait("j1", timeout=0)
    with pytest.raises(samesku.JobError, match="It was cancelled"):
        client.wait("j1")
