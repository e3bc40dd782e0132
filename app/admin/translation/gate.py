"""Whether a new translation should replace the active one, judged on words that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.admin.gate import Ruling, higher_wins
from app.jobs.records import Json
from models.translation.figures import WordPair, translation_figures

FEWEST_HELD_OUT = 5


@dataclass(frozen=True)
class TranslationGate:
    """`merit` is the precision at 1 over all the words, as versions may differ in coverage."""

    held_out: Sequence[WordPair]

    def scores(self, model: Any) -> Json | None:
        figures = translation_figures(model, self.held_out)
        if figures["words"] < FEWEST_HELD_OUT:
            return None
        merit = figures["precision_at_1"] * figures["covered"] / figures["words"]
        return {**figures, "merit": round(merit, 4)}

    def compare(self, new: Json | None, active: Json | None) -> Ruling:
        return higher_wins("merit", new, active, f"fewer than {FEWEST_HELD_OUT} held-out words")
