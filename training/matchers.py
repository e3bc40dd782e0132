"""Training a matcher of either kind, from labels to a model that is ready to store."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from models.kinds import load_matcher
from models.matching.evaluation import evaluate
from models.matching.labels import check_labels, clean_labels
from models.matching.settings import TrainingSettings
from models.product import LabelledPair
from models.version import TrainedModel
from training.averaged import AveragedLearner
from training.calibration import choose_thresholds
from training.conventions import learn_conventions
from training.equivalence.learner import EquivalenceLearner
from training.lessons import Course, Lesson, products_of
from training.loop import OnEpoch, fit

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
    labels = clean_labels(pairs).pairs
    check_labels(labels)
    train, valid = (
        (labels, list(valid))
        if valid
        else ([p for n, p in enumerate(labels) if n % 5], labels[::5])
    )
    course = Course([Lesson(train)], [valid], products_of(labels), learn_conventions(labels))
    return teach(kind, course, settings, start, on_epoch)


def teach(
    kind: str,
    course: Course,
    settings: TrainingSettings,
    start: TrainedModel | None = None,
    on_epoch: OnEpoch | None = None,
) -> TrainedModel:
    learner = _LEARNERS[kind](course, settings, start)
    model = fit(learner, settings, on_epoch)
    thresholds = choose_thresholds(learner.scored(model), settings.target_precision)
    recorded = {"thresholds": asdict(thresholds), "training": settings.model_dump(mode="json")}
    model = replace(model, settings=model.settings | recorded)
    report = evaluate(load_matcher(model), [pair for pairs in course.valid for pair in pairs])
    return replace(model, metrics=report.summary() | model.metrics)
