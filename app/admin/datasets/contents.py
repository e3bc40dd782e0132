"""What an uploaded file can hold, and how to tell. New contents add a line to `READERS`."""

from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple

from app.admin.datasets.training_file import Survey, TrainingFile
from app.jobs.records import Json
from models.autoencoder.reading import holds_trees, read_trees
from models.errors import InvalidInputError
from models.files.pairs import holds_pairs
from models.language.texts import holds_text
from models.matching.labels import clean_labels
from models.offers import group_offers
from models.tagger.conll import holds_tags
from models.translation.dictionaries import holds_dictionary

Contents = Literal["pairs", "offers", "text", "tags", "trees", "dictionary"]


class Reader(NamedTuple):
    """`recognises` looks at the file's name or its start. `survey` reads it all."""

    recognises: Callable[[TrainingFile], bool]
    survey: Callable[[TrainingFile], Survey]


def survey(file: TrainingFile, contents: Contents | None = None) -> Json:
    """Read the whole file, so that its faults are told now and not by a job."""
    contents = contents or next(name for name, each in READERS.items() if each.recognises(file))
    rows, counts = READERS[contents].survey(file)
    summary = {"counts": counts, **file.problems.summary()}
    return {"contents": contents, "rows": rows, "summary": summary}


def _is_text(file: TrainingFile) -> bool:
    return ".txt" in file.path.name.lower() and holds_text(file.path, file.options)


def _text(file: TrainingFile) -> Survey:
    lines = words = 0
    for line in file.lines():
        lines, words = lines + 1, words + len(line.split())
    if not lines:
        raise InvalidInputError(f"{file.path.name} is empty.", code="empty_corpus")
    return Survey(lines, {"words": words})


def _pairs(file: TrainingFile) -> Survey:
    pairs = file.pairs()
    clean = clean_labels(pairs)
    for pair in clean.contradictions:
        file.problems.add_contradiction(pair)
    matches = sum(pair.match for pair in clean.pairs)
    return Survey(len(pairs), {"matches": matches, "non_matches": len(clean.pairs) - matches})


def _offers(file: TrainingFile) -> Survey:
    offers = file.offers()
    sizes = [len(group) for group in group_offers(offers)]
    if max(sizes, default=0) < 2:
        raise InvalidInputError(
            f"No two offers in {file.path.name} with different names share a `cluster` or a valid "
            "`gtin`. Add one of those columns, or send pairs with `left`, `right` and `label`.",
            code="no_labels",
        )
    return Survey(len(offers), {"items": len(sizes), "grouped_offers": sum(sizes)})


def _tags(file: TrainingFile) -> Survey:
    sentences = Counter(task for task, _ in file.tagged())
    return Survey(max(sentences.values()), dict(sentences))


def _trees(file: TrainingFile) -> Survey:
    trees = read_trees(file.path, file.options, file.on_problem)
    sizes = file.gather(len(tree.words) for tree in trees)
    return Survey(len(sizes), {"words": sum(sizes)})


def _dictionary(file: TrainingFile) -> Survey:
    pairs = file.dictionary()
    return Survey(len(pairs), {"words": len({source for source, _ in pairs})})


# Unless the upload says what it holds, the first that recognises the file has it.
READERS: dict[Contents, Reader] = {
    "tags": Reader(lambda file: holds_tags(file.path, file.options), _tags),
    "trees": Reader(lambda file: holds_trees(file.path, file.options), _trees),
    "dictionary": Reader(lambda file: holds_dictionary(file.path, file.options), _dictionary),
    "text": Reader(_is_text, _text),
    "pairs": Reader(lambda file: holds_pairs(file.path, file.options), _pairs),
    "offers": Reader(lambda file: True, _offers),
}
