"""Every kind of job. A handler takes a `RunningJob`, and returns the job's result."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import NamedTuple


class JobKind(NamedTuple):
    """How to run one kind of job.

    `handler` is `module:function`, so that only a worker imports it. A worker runs one job at a
    time in each `lane`, so training never holds up an import. It leaves a job to other workers
    unless the module that the job `needs` is installed. Cancelling an `admin_only` job takes the
    admin token. Workers periodically call `sweep` with the database, to delete what jobs of the
    kind left behind.
    """

    handler: str
    lane: str = "data"
    needs: str | None = None
    admin_only: bool = False
    sweep: str | None = None


JOB_KINDS: dict[str, JobKind] = {
    "import": JobKind(
        "app.catalog.importing:run_import_job", sweep="app.catalog.cleanup:delete_expired_imports"
    ),
    "delete_source": JobKind("app.catalog.importing:run_delete_source_job"),
    "undo": JobKind("app.catalog.undo:run_undo_job"),
    "link": JobKind("app.catalog.linking:run_link_job"),
    "dedupe": JobKind("app.catalog.deduping:run_dedupe_job"),
    "cluster": JobKind("app.catalog.clustering:run_cluster_job"),
    "learn": JobKind("app.catalog.learning:run_learn_job"),
    "training": JobKind("app.train.job:run_training_job", "training", "pytensor", admin_only=True),
}


def installed_kinds() -> Mapping[str, JobKind]:
    """Return the kinds that this installation has the libraries to run."""
    return {
        name: kind for name, kind in JOB_KINDS.items() if not kind.needs or find_spec(kind.needs)
    }
