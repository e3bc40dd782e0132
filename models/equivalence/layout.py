"""The ordered names of what a version was shown."""

from pydantic import BaseModel, field_validator

from models.equivalence.evidence import EVIDENCE
from models.equivalence.signals import SIGNALS
from models.names.tokens import KIND_OF_ROLE

_OTHER_ROLES = ("goods", "trait", "noise", "filler", "sign", "with", "without")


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
