"""The ordered names of what a version was shown, and the arrays that they stand for."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, field_validator

from models.equivalence.comparison import Comparison
from models.equivalence.evidence import EVIDENCE
from models.equivalence.signals import SIGNALS
from models.names.tokens import KIND_OF_ROLE
from models.version import Flags, Floats, Integers

_OTHER_ROLES = ("noise", "filler", "sign", "with", "without")


class Features(NamedTuple):
    """`words` index a list of texts that is kept beside these. The rest are as in `Inputs`."""

    words: Integers
    roles: Integers
    signals: Floats
    only: Flags
    shared: Flags
    evidence: Floats


class Layout(BaseModel, frozen=True):
    """A role that is not listed counts as the first, a plain word."""

    roles: tuple[str, ...] = ("word", *KIND_OF_ROLE, *_OTHER_ROLES)
    signals: tuple[str, ...] = tuple(SIGNALS)
    evidence: tuple[str, ...] = tuple(EVIDENCE)

    @field_validator("signals", "evidence")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [name for name in names if name not in SIGNALS and name not in EVIDENCE]:
            raise ValueError(f"it needs {', '.join(unknown)}, which came after this release")
        return names

    def features(self, batch: Comparison) -> Features:
        names, numbers = batch.roles
        rows = np.array([self.roles.index(name) if name in self.roles else 0 for name in names])
        signals = np.stack([SIGNALS[name](batch) for name in self.signals], -1, dtype=np.float32)
        evidence = np.stack([EVIDENCE[name](batch) for name in self.evidence], -1)
        return Features(
            batch.word_numbers, rows[numbers], signals, batch.only, batch.shared, evidence
        )
