"""A real server behind a real nginx, under a path prefix."""

import re
from contextlib import contextmanager
from dataclasses import replace

import httpx2

from app.processes import PACKAGE_ROOT
from tests.support.databases import unique_name
from tests.support.processes import PATIENCE_SECONDS, serving
from tests.support.programs import find_program, free_port, running

PREFIX = "/tools/sku"
UPSTREAM = "http://127.0.0.1:8000"

_MANUAL = (PACKAGE_ROOT / "docs/operations.md").read_text("utf-8")
DOCUMENTED = re.search(r"```nginx\nlocation \S+ \{(.*?)\}", _MANUAL, re.DOTALL)[1]
STRIPPING = f"proxy_pass {UPSTREAM}/;"  # The other common form, whose slash strips the prefix.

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
        _nginx(folder / unique_name(), port, directives.replace(UPSTREAM, server.url)),
        httpx2.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False) as http,
    ):
        yield replace(server, url=url, http=http)


def _nginx(folder, port, directives):
    folder.mkdir()
    (folder / "nginx.conf").write_text(
        _CONFIGURATION.format(
            temporary_paths=_TEMPORARY_PATHS, port=port, prefix=PREFIX, directives=directives
        )
    )
    return running([find_program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port)
