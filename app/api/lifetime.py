"""How a process that answers requests comes to its end."""

import multiprocessing
import os
import signal
from threading import Thread
from types import FrameType

from fastapi import FastAPI
from prometheus_client.multiprocess import mark_process_dead
from uvicorn.supervisors import Multiprocess


class Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        before = {process.pid for process in self.processes}
        for process in self.processes:
            # While we hold its end of the pipe, one that dies during a ping is waited for as hung.
            process.child_conn.close()
        super().keep_subprocess_alive()
        # The queues of a process that was killed must stop counting in the metrics.
        for pid in before - {process.pid for process in self.processes}:
            mark_process_dead(pid)  # type: ignore[no-untyped-call]

    def terminate_all(self) -> None:
        """While this process holds the port, callers are left hanging instead of being refused."""
        super().terminate_all()
        for listener in self.sockets:
            listener.close()


def stop_being_ready_when_told_to_end(app: FastAPI) -> None:
    """Call this once uvicorn has set its own handler, which still gets the signal."""
    shut_down = signal.getsignal(signal.SIGTERM)

    def handle(number: int, frame: FrameType | None) -> None:
        app.state.is_stopping = True
        if callable(shut_down):
            shut_down(number, frame)

    signal.signal(signal.SIGTERM, handle)


def end_with_the_supervisor() -> None:
    """If it is killed, its children must not keep the port from the next server."""

    def watch(supervisor: multiprocessing.process.BaseProcess) -> None:
        supervisor.join()
        os.kill(os.getpid(), signal.SIGTERM)

    if supervisor := multiprocessing.parent_process():
        Thread(target=watch, args=(supervisor,), daemon=True).start()
