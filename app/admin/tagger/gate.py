"""Whether a new tagger should replace the active one, judged on sentences that it never saw."""

from dataclasses import dataclass
from typing import Any

from app.admin.gate import Ruling, higher_wins
from app.jobs.records import Json
from models.tagger.scoring import headline, score_tasks
from models.tagger.tasks import Sentences

FEWEST_SENTENCES = 5


@dataclass(frozen=True)
class TaggerGate:
    held_out: Sentences

    def scores(self, model: Any) -> Json | None:
        """`score` is the mean over the held-out tasks. One that the model lacks counts as 0."""
        if not self.held_out:
            return None
        tasks = score_tasks(model, self.held_out)
        score = sum(map(headline, tasks.values())) / len(self.held_out)
        return {"score": round(score, 4), "tasks": tasks, "answers": model.tasks}

    def compare(self, new: Json | None, active: Json | None) -> Ruling:
        if new and active and (lost := sorted(set(active["answers"]) - set(new["answers"]))):
            return Ruling(
                False,
                f"The new version would no longer answer {', '.join(lost)}. Add the datasets for "
                "that, train under another name, or activate the version yourself.",
            )
        too_few = f"fewer than {FEWEST_SENTENCES} held-out sentences, a tenth of a task's"
        return higher_wins("score", new, active, too_few)
