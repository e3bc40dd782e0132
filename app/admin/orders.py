"""An order to train a model, and the reasons to refuse one before any job starts."""

from dataclasses import dataclass
from typing import Literal

from app.admin.trainers import TRAINERS
from app.jobs.records import Json
from app.jobs.roster import can_run
from app.services import Services
from models.errors import UnavailableError
from models.kinds import training_settings
from models.store.changes import check_destination

JOB_KIND = "training"
Activation = Literal["if-better", "always", "never"]


@dataclass(frozen=True)
class TrainingOrder:
    """With no list of `datasets`, it takes all that there are when the job runs."""

    kind: str
    name: str
    datasets: list[str] | None
    settings: Json
    activate: Activation
    catalog: str | None = None


def check_order(services: Services, order: TrainingOrder) -> None:
    training_settings(order.kind, order.settings)
    with services.database.read() as connection:
        check_destination(connection, order.name, order.kind)
        if not can_run(connection, JOB_KIND):
            raise UnavailableError(
                "No worker has the `training` extra. On the worker's machine, run "
                "`pip install '.[training]'` in Samesku's folder, and restart the worker.",
                code="training_not_installed",
            )
    TRAINERS[order.kind].check_data(services, order.datasets, order.catalog)
