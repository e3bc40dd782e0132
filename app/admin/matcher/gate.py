"""Whether a new matcher should replace the active one, judged on labels that neither has seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.admin.gate import Ruling, ruling_on
from app.jobs.records import Json
from models.matching.evaluation import evaluate
from models.product import LabelledPair

FEWEST_HELD_OUT = 5

_TOO_FEW = (
    "The versions cannot be compared, as there are too few labels to hold any out. That takes "
    "about 10 matches and 10 non-matches, of different products. Add labels, or activate the new "
    "version yourself."
)


@dataclass(frozen=True)
class MatcherGate:
    held_out: Sequence[LabelledPair]

    def scores(self, model: Any) -> Json | None:
        if not self.held_out:
            return None
        report = evaluate(model, self.held_out)
        return {**report.summary(), "curve": report.curve()}

    def compare(self, new: Json | None, active: Json | None) -> Ruling:
        """F1 decides. On few pairs it is often level, and then the surer version is the better."""
        if not (new and active and can_compare(self.held_out)):
            return Ruling(False, _TOO_FEW)
        measure = "log_loss" if new["f1"] == active["f1"] else "f1"
        is_better = (new["f1"], -new["log_loss"]) > (active["f1"], -active["log_loss"])
        return ruling_on(measure, is_better, new, active)


def can_compare(held_out: Sequence[LabelledPair]) -> bool:
    """With one class, a model that always gave the same answer would win."""
    return len(held_out) >= FEWEST_HELD_OUT and len({pair.match for pair in held_out}) == 2
