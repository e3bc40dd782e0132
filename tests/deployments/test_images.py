"""Each stage of the Dockerfile runs in a clean folder, and what they leave serves and trains.

This compiles the matcher and installs everything anew, so it takes minutes.
"""

import shutil
import subprocess

import httpx2

from tests.deployments import dockerfile
from tests.support.processes import PATIENCE_SECONDS, wait_for
from tests.support.programs import free_port, running

INSTALLED = (
    "import importlib.util, models.compiled, samesku;"
    "print(models.compiled.in_use(), bool(importlib.util.find_spec('pytensor')))"
)


def test_the_stages_build_an_api_and_a_worker(tmp_path):
    stages, installed = {}, {}
    for name, stage in dockerfile.build(tmp_path):
        stages[name] = stage
        if name.endswith("-build"):
            command = ["python", "-c", INSTALLED]
            installed[name] = subprocess.check_output(command, cwd=tmp_path, env=stage.env).split()
    assert installed == {"api-build": [b"True", b"False"], "worker-build": [b"True", b"True"]}
    shutil.rmtree(tmp_path / "source")  # Neither image has it.

    api, worker, port = stages["api"], stages["worker"], free_port()
    env = {"SAMESKU_HOST": "127.0.0.1", "SAMESKU_PORT": str(port)}
    assert not api.is_healthy(**env)
    with running(api.start, port, cwd=api.folder, env=api.env | env):
        wait_for(lambda: api.is_healthy(**env))
        assert not worker.is_healthy()
        with running(worker.start, port, cwd=worker.folder, env=worker.env):  # The API's port.
            wait_for(worker.is_healthy)
            use(f"http://127.0.0.1:{port}", (tmp_path / "secrets/admin-token").read_text().strip())


def use(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    with httpx2.Client(
        base_url=url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False
    ) as http:
        pair = {"left": "iPhone 5 Black", "right": "iPhone Five Blk"}
        assert http.post("/v1/match", json=pair).json()["match"]
        assert http.get("/console/main.js").is_success
        feed = "name\n" + "".join(f"Fenwold KT-{n} black electric kettle\n" for n in range(200))
        finish(http, http.post("/v1/catalogs/shop/import", files={"file": ("a.csv", feed)}))
        training = {"kind": "bengio", "catalog": "shop", "settings": {"epochs": 1}}
        finish(http, http.post("/v1/admin/training-jobs", json=training))


def finish(http, started):
    address = started.raise_for_status().headers["Location"]
    wait_for(lambda: http.get(address).json()["finished_at"], 3 * PATIENCE_SECONDS)
    assert http.get(address).json()["error"] is None
