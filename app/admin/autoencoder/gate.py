"""Whether a new autoencoder should replace the active one, judged on phrases that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.admin.gate import Ruling, higher_wins
from app.jobs.records import Json
from models.autoencoder.examples import Example
from models.autoencoder.figures import autoencoder_figures

FEWEST_HELD_OUT = 5


@dataclass(frozen=True)
class PhraseGate:
    """`merit` is the share of words that come back, averaged with any paraphrase accuracy."""

    held_out: Sequence[Example]

    def scores(self, model: Any) -> Json | None:
        if len(self.held_out) < FEWEST_HELD_OUT:
            return None
        figures = autoencoder_figures(model, self.held_out)
        recovered = figures["recovered"]
        merit = (recovered + figures.get("paraphrase_accuracy", recovered)) / 2
        return figures | {"merit": round(merit, 4)}

    def compare(self, new: Json | None, active: Json | None) -> Ruling:
        return higher_wins("merit", new, active, f"fewer than {FEWEST_HELD_OUT} held-out lines")
