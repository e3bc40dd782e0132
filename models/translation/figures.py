"""How often a translation's first answers are in a dictionary."""

from collections.abc import Iterable

from models.translation.model import Translator

WordPair = tuple[str, str]


def translation_figures(model: Translator, pairs: Iterable[WordPair]) -> dict[str, float]:
    """As in MUSE, a word is `covered` if the tables hold it and one of its translations."""
    accepted: dict[str, set[str]] = {}
    for source, target in pairs:
        answers = accepted.setdefault(source, set())
        if (row := model.targets.find(target)) is not None:
            answers.add(model.targets.table.words[row])
    asked = model.translate([word for word, answers in accepted.items() if answers], 5)
    hits = [[c.word in accepted[t.word] for c in t.candidates] for t in asked if not t.unknown]
    precision = {
        f"precision_at_{k}": round(sum(any(each[:k]) for each in hits) / max(len(hits), 1), 4)
        for k in (1, 5)
    }
    return {"words": len(accepted), "covered": len(hits), **precision}
