"""A judge in a form that can be sent to executors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from app.feedback.corrections import Corrections
from app.verdicts import Judge
from models.kinds import load_matcher
from models.matching.verdict import MatchOptions
from models.store.database import Database
from models.store.versions import load_version
from models.version import TrainedModel


@dataclass(frozen=True)
class PackedJudge:
    """Plain data, so that an executor needs neither the database nor the bundle's file."""

    trained: TrainedModel
    options: MatchOptions
    corrections: Corrections

    @classmethod
    def of(cls, judge: Judge, database: Database) -> Self:
        with database.read() as connection:
            trained = load_version(connection, judge.name, judge.version)
        return cls(trained, judge.options, judge.corrections)

    @cached_property
    def judge(self) -> Judge:
        matcher = load_matcher(self.trained)
        return Judge(self.trained.kind, 0, matcher, self.options, self.corrections)
