import socket
import subprocess
import sys

import pytest

from app.processes import PACKAGE_ROOT
from tests.support.models import lenient_matcher, save

UNRELATED = {"left": "Oak dining table", "right": "Cotton bath towel"}


def test_workers_follow_an_activation_from_a_folder_that_shadows_ours(
    start_server, database, run, tmp_path
):
    for package in ("app", "models"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("raise SystemExit('Shadowed')")
    server = start_server("--workers", "2", "--no-worker", cwd=tmp_path)
    save(database, "equivalence", lenient_matcher())

    def answers():
        own_connection = {"Connection": "close"}
        sent = (
            server.http.post("/v1/match", json=UNRELATED, headers=own_connection) for _ in range(8)
        )
        return {(each.json()["model"]["version"], each.json()["match"]) for each in sent}

    assert server.url.startswith("http://127.0.0.1:")
    assert answers() == {(1, False)}
    run("models", "activate", "equivalence", 2)
    assert answers() == {(2, True)}
    assert "Shadowed" not in server.log()


def test_a_caller_that_hangs_up_leaves_no_traceback(start_server):
    server = start_server("--no-worker")
    with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as caller:
        caller.sendall(b"POST /v1/match HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
    assert server.http.get("/readyz").status_code == 200
    server.process.terminate()
    server.process.wait()
    assert "Traceback" not in server.log()


def test_a_port_in_use_is_one_line(run, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("SAMESKU_PORT", str(taken.getsockname()[1]))
        outcome = run("serve")
    assert (outcome.code, outcome.err.count("\n")) == (1, 1)
    assert "Choose another --host or --port" in outcome.err


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("app.cli.main", {"fastapi", "numpy", "sqlalchemy", "training"}),
        ("app.inference", {"alembic", "app.options", "sqlalchemy.dialects.postgresql"}),
        ("app.local.pairs", {"scipy"}),
        ("app.local.runs", {"app.options"}),
        ("app.api.factory", {"jax", "numba", "pytensor", "scipy", "training"}),
    ],
)
def test_heavy_libraries_stay_unloaded(module, unwanted):
    command = [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"]
    loaded = subprocess.check_output(command, cwd=PACKAGE_ROOT, text=True).split()
    assert not unwanted.intersection(loaded)
