"""Training a matcher of either kind, from labels to a model that is ready to store."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from models.kinds import load_matcher
from models.matching.conventions import Conventions
from models.matching.evaluation import evaluate
from models.matching.labels import check_labels, clean_labels
from models.matching.settings import TrainingSettings
from models.product import LabelledPair
from models.version import TrainedModel
from training.averaged import AveragedLearner
from training.calibration import choose_thresholds
from training.conventions import learn_conventions
from training.equivalence.learner import EquivalenceLearner
from training.lessons import Course, Lesson, products_of, set_aside
from training.loop import OnEpoch, fit
from training.synthetic.pairs import synthetic_pairs

# With fewer labels than this, those that were set aside are worth a second run.
REFIT_BELOW = 20_000
# Synthetic pairs from the shop's own names keep the starter from forgetting what it knew.
MOST_REHEARSED = 1_500
REHEARSAL_WEIGHT = 0.2

_LEARNERS: dict[str, type[AveragedLearner | EquivalenceLearner]] = {
    "averaged": AveragedLearner,
    "equivalence": EquivalenceLearner,
}


def train_matcher(
    kind: str,
    pairs: Sequence[LabelledPair],
    settings: TrainingSettings,
    *,
    valid: Sequence[LabelledPair] | None = None,
    start: TrainedModel | None = None,
    on_epoch: OnEpoch | None = None,
) -> TrainedModel:
    """Without `valid`, a first run on most labels finds the epochs, thresholds and metrics."""
    labels = clean_labels(pairs).pairs
    check_labels(labels)
    conventions = learn_conventions(labels) if kind == "equivalence" else Conventions()
    rehearsal = [_rehearsal(labels, conventions, settings.seed)] if kind == "equivalence" else []
    train, checks = (labels, list(valid)) if valid else set_aside(labels)
    course = Course([Lesson(train), *rehearsal], [checks], products_of(labels), conventions)
    trial = teach(kind, course, settings, start, on_epoch)
    if valid or len(labels) >= REFIT_BELOW:
        return trial
    # The rate now falls to zero by the end, so twice the epochs make about the same progress.
    epochs = min(2 * trial.metrics["epochs"], settings.epochs)
    whole = replace(course, lessons=[Lesson(labels), *rehearsal])
    refit = settings.model_copy(update={"epochs": epochs, "patience": epochs})
    model = fit(_LEARNERS[kind](whole, refit, start), refit)
    return replace(model, settings=trial.settings, metrics=trial.metrics)


def teach(
    kind: str,
    course: Course,
    settings: TrainingSettings,
    start: TrainedModel | None = None,
    on_epoch: OnEpoch | None = None,
) -> TrainedModel:
    learner = _LEARNERS[kind](course, settings, start)
    model = fit(learner, settings, on_epoch)
    earlier = start.settings.get("thresholds", {}).get("match") if start else None
    thresholds = choose_thresholds(learner.scored(model), settings.target_precision, earlier)
    recorded = {"thresholds": asdict(thresholds), "training": settings.model_dump(mode="json")}
    model = replace(model, settings=model.settings | recorded)
    report = evaluate(load_matcher(model), [pair for pairs in course.valid for pair in pairs])
    return replace(model, metrics=report.summary() | model.metrics)


def _rehearsal(labels: list[LabelledPair], conventions: Conventions, seed: int) -> Lesson:
    """Without the pairs that differ only in what this shop ignores."""
    made = synthetic_pairs(products_of(labels), min(len(labels), MOST_REHEARSED), seed)
    sound = [pair for pair in made if pair.match or not _is_waived(pair, conventions)]
    return Lesson(sound, REHEARSAL_WEIGHT, REHEARSAL_WEIGHT, doubt=0.03)


def _is_waived(pair: LabelledPair, conventions: Conventions) -> bool:
    waived = {*conventions.ignored, *conventions.tolerated}
    return any(
        token.kind in waived for side in Conventions().align(*pair[:2]) for token in side.only
    )
