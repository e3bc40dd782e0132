"""A real server behind a real nginx, under a path prefix."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import replace

import httpx2

from tests.support.databases import unique_name
from tests.support.processes import PATIENCE_SECONDS, serving, wait_for

PREFIX = "/tools/sku"
NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")

# The lines in docs/operations.md, and the other common form: a slash that strips the prefix.
DOCUMENTED = """
    proxy_pass {upstream};
    proxy_set_header Host $http_host;
    proxy_set_header X-Forwarded-For $remote_addr;
    client_max_body_size 0;
"""
STRIPPING = "proxy_pass {upstream}/;"

_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary_paths}
    server {{
        listen 127.0.0.1:{port};
        location {prefix}/ {{ {directives} }}
        location / {{ return 404; }}
    }}
}}
"""
_TEMPORARY_PATHS = " ".join(
    f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
)


@contextmanager
def serving_behind_nginx(folder, *arguments, env=None, directives=DOCUMENTED):
    """As `serving`, but `.url` and `.http` lead through nginx, and `.url` ends in `PREFIX/`.

    Nothing outside the prefix is proxied. A browser resolves "/#/review" against the host, so give
    a page addresses with no leading slash.
    """
    port = free_port()
    url = f"http://127.0.0.1:{port}{PREFIX}/"
    with (
        serving(folder, *arguments, env={"SAMESKU_PUBLIC_URL": url, **(env or {})}) as server,
        _nginx(folder / unique_name(), port, directives.format(upstream=server.url)),
        httpx2.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False) as http,
    ):
        yield replace(server, url=url, http=http)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _nginx(folder, port, directives):
    assert NGINX, "These tests need nginx, such as Debian's nginx-light."
    folder.mkdir()
    (folder / "nginx.conf").write_text(
        _CONFIGURATION.format(
            temporary_paths=_TEMPORARY_PATHS, port=port, prefix=PREFIX, directives=directives
        )
    )
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
            assert process.poll() is None, "nginx did not start."
            yield
        finally:
            process.terminate()
