"""Running other programs, such as a proxy, that listen on a port of loopback."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.support.processes import wait_for


def find_program(name):
    """Debian puts servers in /usr/sbin, which is not on an ordinary user's PATH."""
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    assert found, f"This test needs {name}, which is not installed."
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, port, **options):
    """Run a program until the block ends. The block begins once the program listens on `port`."""
    with subprocess.Popen(command, **options) as process:
        try:
            wait_for(lambda: process.poll() is not None or _is_listening(port))
            assert process.poll() is None, f"{command[0]} did not start."
            yield
        finally:
            process.terminate()


def _is_listening(port):
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", port)) == 0
