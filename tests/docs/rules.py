"""What to do with the examples that cannot simply be typed. Any other needs no entry here.

Each pattern is searched for in `PAGE: TEXT`, such as `guide.md: samesku link ...`.
"""

import json
import re
from pathlib import Path

from tests.docs.reader import assert_shows

# Not run, each for its reason. A `samesku` command's options, and a module's name, are checked.
LEFT = {
    r"python -m (benchmarks|training\.starter)": "needs public data, or minutes of measuring",
    r": make (serve|test)\b": "builds the environment that these tests run in",
    r": (apt|pip) install": "installs software",
    r": (docker|buildah|export BUILDAH)": "needs a container engine",
    r"^operations\.md: location ": "needs nginx, which `make test-deployments` runs it in",
    r"--engine spark|SparkEngine": "needs Spark, which `make test-spark` covers",
    r": (pg_dump|pg_restore|psql|createdb|export SAMESKU_DATABASE_URL)": "needs PostgreSQL",
    r"before-restore|: cp backup\.db": "needs the service stopped",
    r"^development\.md: app/ ": "is a diagram",
}

# These train a network, or follow a training, and take minutes in all. They are run if
# SAMESKU_TEST_SLOW_EXAMPLES is set, and are otherwise checked like those that are left.
SLOW = r"samesku train (?!ngram)|^training\.md: admin "

# A comment that describes the answer and does not quote it, with a pattern for that answer.
DESCRIPTIONS = {
    "a high perplexity": r'"perplexity":\d{4}',
    "analogies": "Analogy accuracy",
    "Spearman's correlation": "Spearman",
}


def _product(reader, text):
    pair = {"left": json.loads(text), "right": "Fenwold KT-110 Kettle"}
    reader.server.http.post("/v1/match", json=pair).raise_for_status()


def _batch(reader, text):
    reader.variables["batch"] = batch = json.loads(text)
    good, bad = reader.server.http.post("/v1/match/batch", json=batch).json()["results"]
    assert (good["ref"], good["match"], bad["ref"]) == ("offer-1", True, "offer-2")
    assert bad["error"]["code"] == "blank"


def _problem(reader, text):
    pairs = reader.variables["batch"]["pairs"]
    assert_shows(text, reader.server.http.post("/v1/match/batch", json={"pairs": pairs}).json())


def _pairs(reader, text):
    Path("sample.csv").write_text(text)
    assert json.loads(reader.shell("samesku evaluate equivalence sample.csv --json"))["f1"] == 1


def _tags(reader, text):
    token = reader.shell("samesku admin-token").strip()
    answer = reader.server.http.post(
        "/v1/admin/datasets",
        files={"file": ("titles.conll", text)},
        headers={"Authorization": f"Bearer {token}"},
    )
    assert answer.json()["contents"] == "tags"


def _log_line(reader, text):
    lines = [json.loads(line) for line in reader.server.log().splitlines() if "/healthz" in line]
    varying = dict.fromkeys(("time", "process", "duration_ms", "request_id"), "...")
    assert_shows(json.dumps(json.loads(text) | varying), lines[0])


# A block of data that answers no command, with the function that puts it to use.
SAMPLES = {
    r'^api\.md: \{"name"': _product,
    r'^api\.md: \{"on_error"': _batch,
    r'^api\.md: \{"type"': _problem,
    r"^files\.md: left,right,label": _pairs,
    r"\tB-BRAND": _tags,
    r'"logger": "app.requests"': _log_line,
}


def applies(pattern, example):
    return bool(re.search(pattern, f"{example.page}: {example.text}"))
