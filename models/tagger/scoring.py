"""How well a tagger does on tagged sentences: F1 of whole spans, or else accuracy of tokens."""

from collections import Counter
from collections.abc import Mapping, Sequence

from models.tagger.model import Tagger
from models.tagger.spans import Span, find_spans, marks_spans
from models.tagger.tasks import PREDICATE_LABEL, ROLES, Sentence

Figures = dict[str, float]


def score_tasks(tagger: Tagger, tasks: Mapping[str, Sequence[Sentence]]) -> dict[str, Figures]:
    """For those of the tasks that the tagger has."""
    return {
        task: {"sentences": len(sentences), **_score(tagger, task, sentences)}
        for task, sentences in tasks.items()
        if task in tagger.tags
    }


def headline(figures: Figures) -> float:
    return figures["f1"] if "f1" in figures else figures["accuracy"]


def _score(tagger: Tagger, task: str, sentences: Sequence[Sentence]) -> Figures:
    answers = zip(sentences, tagger.tag(task, sentences), strict=True)
    if not marks_spans(tagger.tags[task]):
        hits = [a == b for each, tags in answers for a, b in zip(each.tags, tags, strict=True)]
        return {"accuracy": _share(sum(hits), len(hits))}
    counts: Counter[str] = Counter()
    for sentence, tags in answers:
        true, found = _spans(task, sentence.tags), _spans(task, tags)
        counts.update(true=len(true), found=len(found), right=len(true & found))
    return {
        "precision": _share(counts["right"], counts["found"]),
        "recall": _share(counts["right"], counts["true"]),
        "f1": _share(2 * counts["right"], counts["found"] + counts["true"]),
    }


def _spans(task: str, tags: Sequence[str]) -> set[Span]:
    """Roles are scored with the predicate given, so finding it earns nothing."""
    return {span for span in find_spans(tags) if (task, span.label) != (ROLES, PREDICATE_LABEL)}


def _share(part: int, whole: int) -> float:
    return round(part / max(whole, 1), 4)
