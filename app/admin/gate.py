"""Whether a new version should replace the active one, judged on labels that neither has seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from app.jobs.records import Json
from models.matching.evaluation import evaluate
from models.product import LabelledPair

FEWEST_HELD_OUT = 5
_IN_WORDS = {"f1": "F1", "log_loss": "log loss"}
_TOO_FEW = (
    "The versions cannot be compared, as there are too few labels to hold any out. That takes "
    "about 10 matches and 10 non-matches, of different products. Add labels, or activate the new "
    "version yourself."
)


class Ruling(NamedTuple):
    is_better: bool
    reason: str


class Gate(Protocol):
    """Each family of models has its own."""

    def scores(self, model: Any) -> Json | None: ...

    def compare(self, new: Json | None, active: Json | None) -> Ruling: ...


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
        return _ruling(is_better, measure, new, active)


def higher_wins(measure: str, new: Json | None, active: Json | None, too_few: str) -> Ruling:
    """For a gate that one figure decides. `too_few` says what it takes to have scores at all."""
    if not (new and active):
        return Ruling(
            False,
            f"The versions cannot be compared on {too_few}. Add data, or activate the version "
            "yourself.",
        )
    return _ruling(new[measure] > active[measure], measure, new, active)


def _ruling(is_better: bool, measure: str, new: Json, old: Json) -> Ruling:
    """People read it later, when either version may be the active one."""
    verdict, name = "better" if is_better else "no better", _IN_WORDS.get(measure, measure)
    figures = f"its held-out {name} is {new[measure]}, against the old one's {old[measure]}"
    return Ruling(is_better, f"The new version is {verdict}: {figures}.")


def can_compare(held_out: Sequence[LabelledPair]) -> bool:
    """With one class, a model that always gave the same answer would win."""
    return len(held_out) >= FEWEST_HELD_OUT and len({pair.match for pair in held_out}) == 2
