import os
import signal
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path

import pytest

from models.errors import SameskuError
from models.parallel import Workers
from models.product import Product

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")

WAITING_WORKERS = """
import os, signal, time
from models.parallel import Workers

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits SIG_IGN.

def wait(_):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(0.2)

with Workers(2).map(wait, range(10_000)) as results:
    list(results)
"""


def mapped(workers, work, items):
    with workers.map(work, items) as results:
        return list(results)


def is_running(process):
    try:
        return "zombie" not in Path(f"/proc/{process}/status").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("processes", [1, 3])
def test_results_come_in_order(processes):
    assert mapped(Workers(processes), lambda each: each * each, range(20)) == [
        each * each for each in range(20)
    ]


def test_only_several_items_are_worth_a_process():
    assert mapped(Workers(2), lambda _: os.getpid(), [1]) == [os.getpid()]
    assert os.getpid() not in mapped(Workers(2), lambda _: os.getpid(), [1, 2])


def test_a_shared_object_comes_back_as_itself_and_any_other_as_a_copy():
    shared, other = Product("shared"), Product("other")
    (first, second), _ = mapped(Workers(2).sharing([shared]), lambda _: (shared, other), [1, 2])
    assert first is shared
    assert second == other and second is not other


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        mapped(Workers(2), lambda each: 1 / each, [1, 0, 2])


def test_a_worker_that_is_killed_ends_the_run_with_advice():
    with pytest.raises(SameskuError, match="memory"):
        mapped(Workers(2), lambda _: os.kill(os.getpid(), signal.SIGKILL), [1, 2])


def test_so_does_one_that_is_killed_halfway_through_its_result(monkeypatch):
    def send_half(pipe, _):
        os.write(pipe.fileno(), (1000).to_bytes(4) + b"half")
        os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(Connection, "send_bytes", send_half)
    with pytest.raises(SameskuError, match="memory"):
        mapped(Workers(2), str, [1, 2])


def test_leaving_early_does_not_wait_for_the_workers():
    with Workers(2).map(lambda wait: time.sleep(wait) or os.getpid(), [0, 3600, 3600]) as results:
        worker = next(results)
    assert not is_running(worker)


def test_ctrl_c_during_a_fork_is_not_lost():
    hook = "import os; os.register_at_fork(before=lambda: os.kill(os.getpid(), 2) or id(0))"
    command = [sys.executable, "-c", hook + WAITING_WORKERS]
    assert subprocess.run(command, capture_output=True, timeout=60).returncode == -signal.SIGINT


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_workers_end_with_their_parent(ending):
    command = [sys.executable, "-c", WAITING_WORKERS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        workers = set()
        while len(workers) < 2:
            workers.add(int(parent.stdout.readline()))
        parent.send_signal(ending)
        parent.wait(30)
        deadline = time.monotonic() + 30
        while any(map(is_running, workers)) and time.monotonic() < deadline:
            time.sleep(0.05)
    assert not any(map(is_running, workers))
