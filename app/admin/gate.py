"""Whether a new version should replace the active one, judged on data that neither has seen."""

from typing import Any, NamedTuple, Protocol

from app.jobs.records import Json

_IN_WORDS = {"f1": "F1", "log_loss": "log loss"}


class Ruling(NamedTuple):
    is_better: bool
    reason: str


class Gate(Protocol):
    """Each family of models has its own."""

    def scores(self, model: Any) -> Json | None: ...

    def compare(self, new: Json | None, active: Json | None) -> Ruling: ...


def higher_wins(measure: str, new: Json | None, active: Json | None, too_few: str) -> Ruling:
    """For a gate that one figure decides. `too_few` says what it takes to have scores at all."""
    if not (new and active):
        return Ruling(
            False,
            f"The versions cannot be compared on {too_few}. Add data, or activate the version "
            "yourself.",
        )
    return ruling_on(measure, new[measure] > active[measure], new, active)


def ruling_on(measure: str, is_better: bool, new: Json, old: Json) -> Ruling:
    """People read it later, when either version may be the active one."""
    verdict, name = "better" if is_better else "no better", _IN_WORDS.get(measure, measure)
    figures = f"its held-out {name} is {new[measure]}, against the old one's {old[measure]}"
    return Ruling(is_better, f"The new version is {verdict}: {figures}.")
