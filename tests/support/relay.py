"""A relay to the test's PostgreSQL server, which can be cut off or fall silent."""

import select
import socket
from contextlib import contextmanager, suppress
from threading import Event, Thread

from sqlalchemy import make_url


class Relay:
    def __init__(self, url, listener):
        self._target = make_url(url)
        self._listener = listener
        self._carrying = Event()
        self._is_cut = False
        self._links = []
        self._carrying.set()
        here = self._target.difference_update_query(["host", "port"])
        here = here.set(host="127.0.0.1", port=listener.getsockname()[1])
        self.url = here.update_query_dict({"connect_timeout": "2"}).render_as_string(False)

    @contextmanager
    def cut(self):
        """As when the server has stopped."""
        self._is_cut = True
        for link in self._links:
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)
        yield
        self._is_cut = False

    @contextmanager
    def silent(self):
        """As when the server is frozen, or the network drops everything."""
        self._carrying.clear()
        try:
            yield
        finally:
            self._carrying.set()

    def serve(self):
        with suppress(OSError):
            while True:
                self._links.append(caller := self._listener.accept()[0])
                Thread(target=self._carry, args=(caller,), daemon=True).start()

    def _carry(self, caller):
        with suppress(OSError), caller, self._connect() as server:
            while not self._is_cut:
                source = select.select([caller, server], [], [])[0][0]
                self._carrying.wait()
                if not (data := source.recv(1 << 16)):
                    return
                (server if source is caller else caller).sendall(data)

    def _connect(self):
        host, port = self._target.query.get("host", self._target.host), self._target.port or 5432
        if not host.startswith("/"):
            return socket.create_connection((host, port))
        link = socket.socket(socket.AF_UNIX)
        link.connect(f"{host}/.s.PGSQL.{port}")
        return link


@contextmanager
def relay_to(url):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = Relay(url, listener)
        Thread(target=relay.serve, daemon=True).start()
        yield relay
        listener.shutdown(socket.SHUT_RDWR)
