"""openapi-python-client makes a client from a running service, and a program uses it."""

import os
import subprocess
from pathlib import Path

from tests.support.admin import TOKEN
from tests.support.processes import PATIENCE_SECONDS

PROGRAM = Path(__file__).with_name("generated_client_program.py")


def test_a_client_is_generated_without_warnings_and_works(start_server, tools, tmp_path):
    server = start_server(env={"SAMESKU_ADMIN_TOKEN": TOKEN})
    (tmp_path / "openapi.json").write_bytes(server.http.get("/openapi.json").content)
    generate = "generate --path openapi.json --meta none --output-path generated --fail-on-warning"
    env = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(tmp_path)}
    for command in (
        [tools / "openapi-python-client", *generate.split()],
        [tools / "python", "-P", PROGRAM, server.url, TOKEN],
    ):
        subprocess.run(command, cwd=tmp_path, env=env, timeout=PATIENCE_SECONDS, check=True)
