"""The package's child process: it recovers from anything, and never outlives its parent."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psutil
import pytest

import samesku
from samesku import _process
from samesku._location import INSTALL_FOLDER
from tests.support.processes import wait_for

TWINS = ["iPhone 5 Black", "iPhone Five Blk"]

# A backend that forks, and is then killed in the middle of a run.
BACKEND = """
import os, sys, time
import app, models, samesku
from samesku import _process

assert not {"pydantic", "httpx2", "narwhals"} & set(sys.modules), "Importing must be quick."
assert samesku.match("iPhone 5 Black", "i Phone 5 Bk")
assert (app.OWNER, models.OWNER) == ("user", "user")
child = _process._main._child.process.pid
if not (fork := os.fork()):
    assert _process._main._child is None
    sys.stdin.read()
    os._exit(0)

def pause(*_):
    print(child, flush=True)
    time.sleep(600)

samesku.dedupe([f"Mug {n} ml" for n in range(100_000)], progress=pause)
"""


def child():
    return psutil.Process(_process._main._child.process.pid)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def project(tmp_path):
    """Options for a process among its own packages. `.ci/check_install.py` tries more layouts."""
    for path in ("app/__init__.py", "models/__init__.py", "migrations/__init__.py"):
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_text("OWNER = 'user'")
    path = os.pathsep.join(map(str, [tmp_path, INSTALL_FOLDER]))
    return {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": path}, "text": True}


def test_it_works_in_a_project_with_its_own_app_and_ends_when_that_is_killed(project):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", BACKEND], **pipes, **project) as backend:
        working = psutil.Process(int(backend.stdout.readline()))
        backend.kill()
        wait_for(lambda: has_ended(working), 20)


def test_the_command_works_in_such_a_project(project):
    printed = subprocess.check_output([sys.executable, "-m", "samesku", "--version"], **project)
    assert printed == f"samesku {samesku.__version__}\n"


@pytest.fixture
def interruptible():
    """A shell has its background jobs ignore Ctrl-C, and the tests may be one."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_ends_the_run_and_the_next_call_gets_its_own_answer(interruptible):
    samesku.match(*TWINS)
    first = child()
    with pytest.raises(ValueError, match="blank"):
        samesku.match("", "")
    assert child() == first, "An error is no reason to start again."
    with pytest.raises(KeyboardInterrupt):
        samesku.dedupe(TWINS, progress=lambda *_: signal.raise_signal(signal.SIGINT))
    assert not first.is_running()
    assert samesku.match(*TWINS)


def test_a_child_that_is_killed_is_replaced_and_only_a_run_in_progress_fails():
    samesku.match(*TWINS)
    child().kill()
    names = [f"Mug {n} ml" for n in range(10_000)]
    with pytest.raises(samesku.UnavailableError, match="ended with status -9"):
        samesku.dedupe(names, progress=lambda *_: child().kill())
    assert _process._main._child is None


def test_threads_get_their_own_answers_and_a_pair_does_not_wait_for_a_run():
    def is_judged_right(number):
        return samesku.match("Mug 300 ml", f"Mug {300 + 100 * (number % 2)} ml").match != number % 2

    started, answered = Event(), Event()
    with ThreadPoolExecutor(5) as threads:
        run = threads.submit(
            samesku.dedupe, TWINS, progress=lambda *_: (started.set(), answered.wait(60))
        )
        started.wait(60)
        assert all(threads.map(is_judged_right, range(40))) and not run.done()
        answered.set()
    assert len({row["cluster"] for row in run.result()}) == 1
    children = [
        psutil.Process(each._child.process.pid) for each in (_process._main, _process._spare)
    ]
    samesku.close()
    assert not any(each.is_running() for each in children)


def test_a_changed_setting_takes_effect(monkeypatch):
    samesku.match(*TWINS)
    monkeypatch.setenv("SAMESKU_DEFAULT_MODEL", "averaged")
    assert samesku.match(*TWINS).model.name == "averaged"
