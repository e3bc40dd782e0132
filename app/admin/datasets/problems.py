"""Labels that cannot be used, as they are reported."""

from dataclasses import dataclass, field

from app.jobs.records import Json
from models.files.problems import RowProblem, quoted
from models.product import LabelledPair

MOST_LISTED = 100


@dataclass
class Problems:
    listed: list[Json] = field(default_factory=list)
    count: int = 0

    def add_row(self, problem: RowProblem) -> None:
        self._add(code="invalid_row", detail=str(problem), row=problem.row, column=problem.column)

    def add_contradiction(self, pair: LabelledPair) -> None:
        left, right = pair.left.name, pair.right.name
        detail = (
            f"Contradictory labels: {quoted(left)} and {quoted(right)} are labelled both as a "
            "match and as a non-match, so the pair is dropped."
        )
        self._add(code="contradictory_labels", detail=detail, left=left, right=right)

    def summary(self) -> Json:
        return {"problems": self.listed, "problem_count": self.count}

    def _add(self, **problem: object) -> None:
        self.count += 1
        if len(self.listed) < MOST_LISTED:
            self.listed.append(problem)
