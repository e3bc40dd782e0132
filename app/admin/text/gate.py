"""Whether a new model of text should replace the active one, judged on lines that it never saw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.admin.gate import Ruling, higher_wins
from app.jobs.records import Json
from models.language.figures import order_preference, text_figures
from models.language.model import LanguageModel, ProbabilityModel, TextModel

FEWEST_LINES = 5
# A model that knows fewer words has less to predict, so each unknown word is also charged as a
# guess among this many.
POSSIBLE_WORDS = 1_000_000


@dataclass(frozen=True)
class TextGate:
    """The two versions may differ in vocabulary, so `merit` is a figure that allows for that."""

    held_out: Sequence[str]

    def scores(self, model: Any) -> Json | None:
        if sum(bool(model.vocabulary.tokenise(line)) for line in self.held_out) < FEWEST_LINES:
            return None
        figures = text_figures(model, self.held_out)
        return figures | {"merit": round(self._merit(model, figures), 4)}

    def compare(self, new: Json | None, active: Json | None) -> Ruling:
        return higher_wins("merit", new, active, f"fewer than {FEWEST_LINES} held-out lines")

    def _merit(self, model: TextModel, figures: Json) -> float:
        unknown: float = figures["unknown"] / figures["tokens"]
        if isinstance(model, ProbabilityModel):
            return -math.log(figures["perplexity"]) - unknown * math.log(POSSIBLE_WORDS)
        if isinstance(model, LanguageModel):
            return order_preference(model, self.held_out)
        return float(figures["neighbour_accuracy"]) * (1 - unknown)
