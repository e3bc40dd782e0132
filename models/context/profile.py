"""A catalogue's profile, which is its habits and its calibration, and how that is stored."""

from dataclasses import dataclass, field, replace
from io import BytesIO

import numpy as np

from models.context.competition import RunStatistics
from models.context.habits import CatalogueParameters, Contrasts, OutOfFoldTable
from models.context.model import NO_WORDS
from models.context.network import MlpEnsemble
from models.names.kinds import ConflictKind
from models.store.bundle import read_bundle, write_bundle
from models.version import TrainedModel

# Raise this when words or habits change meaning: a profile of another version is not used.
PROFILE_VERSION = 2
_UNKNOWN = RunStatistics()
# The prevalence at which one offer in ten has a likely candidate.
_SCARCE = -1.5
_TABLES = ("omissions", "substitutions")


@dataclass(frozen=True)
class Calibration:
    """The corrections fitted to a run's scores, barcodes and labels, for the models that ran.

    `scorer` is the model's own, refitted on the `known_pairs`, and `slope` and `shift` correct its
    log-odds. Conflicts of the `tolerated` kinds are mere evidence. `scores` are an even sample of
    those that the policy decides on, highest first. The field names are stored.
    """

    overview: RunStatistics = _UNKNOWN
    known_pairs: int = 0
    scorer: MlpEnsemble | None = None
    slope: float = 1.0
    shift: float = 0.0
    tolerated: tuple[ConflictKind, ...] = ()
    scores: tuple[float, ...] = ()


@dataclass(frozen=True)
class CatalogueProfile:
    """All that one catalogue has learnt. By default, nothing."""

    habits: CatalogueParameters = field(default_factory=CatalogueParameters)
    calibration: Calibration = field(default_factory=Calibration)

    def habits_only(self) -> "CatalogueProfile":
        """Keep the part that still holds under other models or options."""
        return CatalogueProfile(self.habits, Calibration(self.calibration.overview))

    def for_other_task(self) -> "CatalogueProfile":
        """Keep what carries over from de-duplicating to linking, or the reverse.

        Only the contrasts do if matches were scarce, since those are then mostly false.
        """
        if self.calibration.overview.prevalence < _SCARCE:
            return CatalogueProfile(CatalogueParameters(contrasts=self.habits.contrasts))
        return CatalogueProfile(self.habits)


def encode_profile(profile: CatalogueProfile) -> bytes:
    """Serialise a profile as a bundle, so that nothing is pickled."""
    habits, calibration = dict(vars(profile.habits)), dict(vars(profile.calibration))
    contrasts = habits.pop("contrasts")
    arrays = {"contrasts": contrasts.keys, "disproved": contrasts.disproved}
    arrays |= scorer.arrays("scorer") if (scorer := calibration.pop("scorer")) else {}
    if (vectors := habits.pop("vectors")) is not None:
        arrays["grams"] = vectors.astype(np.float16)
    for name in _TABLES:
        table = habits.pop(name)
        arrays |= {f"{name}_keys": table.keys, f"{name}_values": table.values}
    settings = {"habits": habits, "calibration": calibration, "contrasts": contrasts.examples}
    write_bundle(TrainedModel("profile", settings, NO_WORDS, arrays), file := BytesIO())
    return file.getvalue()


def decode_profile(data: bytes) -> CatalogueProfile:
    stored = read_bundle(BytesIO(data))
    arrays = stored.arrays
    tables = {
        name: OutOfFoldTable(arrays[f"{name}_keys"], arrays[f"{name}_values"]) for name in _TABLES
    }
    habits = CatalogueParameters(**stored.settings["habits"] | tables)
    calibration = Calibration(**stored.settings["calibration"])
    examples = tuple((one, other) for one, other in stored.settings["contrasts"])
    scorer = MlpEnsemble.from_arrays(arrays, "scorer")
    return CatalogueProfile(
        replace(
            habits,
            vectors=arrays["grams"].astype(np.float32) if "grams" in arrays else None,
            contrasts=Contrasts(arrays["contrasts"], arrays["disproved"], examples),
            noise_words=tuple(habits.noise_words),
            abbreviations=tuple((short, long) for short, long in habits.abbreviations),
        ),
        replace(
            calibration,
            overview=RunStatistics(*calibration.overview),
            scorer=scorer if scorer.layers else None,
            tolerated=tuple(calibration.tolerated),
            scores=tuple(calibration.scores),
        ),
    )
