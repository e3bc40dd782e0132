"""The tagger family: trained on CoNLL files, and optionally on plain text.

The gate compares versions on held-out sentences, and refuses one that would lose a task.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from app.jobs.running import RunningJob
from app.services import Services
from app.storage.catalogs import find_catalog, read_catalog
from app.storage.model_cache import LoadedModel
from app.storage.products import product_names
from app.train.datasets import Dataset, choose_datasets, open_dataset
from app.train.family import Challenger, CommandContext, Family, TrainArguments, TrainingSpec
from app.train.gate import Gate, GateScores, group_into_blocks
from app.train.text import TextSources
from models.errors import InvalidInputError
from models.kinds import family_settings
from models.store.starters import read_starter
from models.store.versions import load_version
from models.tagger.conll import read_conll
from models.tagger.model import STARTERS, Tagger, TaggerSettings, primary_metric, score_tasks
from models.tagger.tasks import Sentence, Sentences, by_task, hold_out_sentences
from models.version import TrainedModel

if TYPE_CHECKING:
    from training.loop import OnEpoch

MIN_HELD_OUT = 5


def check_data(services: Services, spec: TrainingSpec) -> None:
    """Refuse a job that has no tagged sentences."""
    _choose_data(services, spec)


def train_on_datasets(job: RunningJob, spec: TrainingSpec, on_epoch: "OnEpoch") -> Challenger:
    """Train on uploaded datasets, always from the starter, holding out sentences for the gate."""
    from training.tagger.train import train_tagger

    data = _choose_data(job.services, spec)
    tasks, held_out = _split_sentences(data.sentences(job.services))
    job.report("preparing")
    model = train_tagger(
        tasks,
        family_settings(TaggerSettings, spec.kind, spec.settings).for_name(spec.name),
        source=_starter(spec.name),
        text=data.texts.lines(job.services),
        on_epoch=on_epoch,
        checkpoint=job.services.settings.checkpoint(spec.name),
    )
    return Challenger(model, TaggerGate(held_out), data.texts.provenance(*data.datasets))


def train_on_files(services: Services, args: TrainArguments) -> Challenger:
    """Train on the command's CoNLL files, with any catalogue's names as plain text."""
    from training.tagger.train import train_tagger

    options = args.command.options

    def read(paths: Iterable[Path]) -> Sentences:
        return by_task(chain(*(read_conll(p, options, args.command.on_problem) for p in paths)))

    catalog = None if args.catalog is None else read_catalog(services.database, args.catalog)
    source, tasks = _starting_model(services, args), read(args.files)
    for task, sentences in tasks.items():
        args.command.log(f"Read {len(sentences):,} sentences for {task}.")
    train, held_out = _split_sentences(tasks) if args.gated else (tasks, {})
    model = train_tagger(
        train,
        family_settings(TaggerSettings, args.kind, args.settings).for_name(args.name),
        source=source,
        valid=read([args.valid]) if args.valid else None,
        text=product_names(services.database, catalog) if catalog else (),
        on_epoch=args.command.log,
        checkpoint=services.settings.checkpoint(args.name),
    )
    return Challenger(model, TaggerGate(held_out), {})


def evaluate_file(
    services: Services, loaded: LoadedModel, file: Path, command: CommandContext
) -> dict[str, Any]:
    """Score each task of a CoNLL file that the model has."""
    tagger = loaded.model
    assert isinstance(tagger, Tagger)
    options = command.options
    tasks = by_task(read_conll(file, options, command.on_problem))
    if not tasks:
        raise InvalidInputError(f"Every sentence of {file.name} is bad.", code="no_labels")
    if not (scores := score_tasks(tagger, tasks)):
        tagger.check_tasks(tasks)
    for task in tasks.keys() - scores.keys():
        command.log(f"Skipped the column of {task}, as the model has no such task.")
    return {"tasks": scores}


FAMILY = Family(check_data, train_on_datasets, train_on_files, evaluate_file)


def _starter(name: str) -> TrainedModel | None:
    """Read the starter of this name, or else the one for prose."""
    return read_starter(name if name in STARTERS else "tagger")


def _starting_model(services: Services, args: TrainArguments) -> TrainedModel | None:
    if args.start_from is None:
        return None if args.from_scratch else _starter(args.name)
    with services.database.read() as connection:
        return load_version(connection, args.start_from)


# Training data


class TaggerData(NamedTuple):
    """The datasets of tagged sentences, and the plain `texts` for the ranking loss."""

    datasets: list[Dataset]
    texts: TextSources

    def sentences(self, services: Services) -> Sentences:
        return by_task(chain.from_iterable(_read_dataset(services, each) for each in self.datasets))


def _choose_data(services: Services, spec: TrainingSpec) -> TaggerData:
    """Choose the named datasets, or else all that hold tags or text."""
    with services.database.read() as connection:
        catalog = None if spec.catalog is None else find_catalog(connection, spec.catalog)
        datasets = choose_datasets(connection, spec.datasets, "tags", "text")
    if tagged := [dataset for dataset in datasets if dataset.contents == "tags"]:
        return TaggerData(
            tagged, TextSources([each for each in datasets if each not in tagged], catalog)
        )
    raise InvalidInputError(
        "A tagger learns from tagged sentences. Upload a CoNLL file to /v1/admin/datasets.",
        code="no_labels",
    )


def _read_dataset(services: Services, dataset: Dataset) -> Iterable[tuple[str, Sentence]]:
    with open_dataset(services, dataset) as file:
        return file.tagged()


# Hold-out


def _split_sentences(tasks: Sentences) -> tuple[Sentences, Sentences]:
    """Split sentences into those to train on and those held out for the gate."""
    return hold_out_sentences(tasks, "gate", MIN_HELD_OUT)


# Gate


@dataclass(frozen=True)
class TaggerGate(Gate):
    """The tagger's gate.

    `score` is the mean over the held-out tasks. A task that the model lacks counts as 0.
    """

    held_out: Sentences

    measure = "score"
    examples = "sentences"
    one_in = 10

    @property
    def size(self) -> int:
        return max(map(len, self.held_out.values()), default=0)

    def scores(self, model: Any) -> GateScores | None:
        if not self.held_out:
            return None
        tasks = score_tasks(model, self.held_out)
        score = sum(map(primary_metric, tasks.values())) / len(self.held_out)
        tagged = ((task, each) for task, sentences in self.held_out.items() for each in sentences)
        blocks = group_into_blocks(tagged, lambda each: " ".join(each[1].tokens).lower())
        tallies = np.array([self._tally(model, by_task(block)) for block in blocks])
        return GateScores(
            {"score": round(score, 4), "tasks": tasks, "answers": model.tasks}, tallies
        )

    def objection(self, new: GateScores, old: GateScores) -> str | None:
        """Object if the new version lacks a task that the old one answers."""
        if not (lost := sorted(set(old.metrics["answers"]) - set(new.metrics["answers"]))):
            return None
        return (
            f"The new version would no longer answer {', '.join(lost)}. Add the datasets for "
            "that, train under another name, or activate the version yourself."
        )

    def _tally(self, model: Tagger, block: Sentences) -> list[tuple[float, float]]:
        scores = {
            task: primary_metric(metrics) for task, metrics in score_tasks(model, block).items()
        }
        sizes = {task: len(block.get(task, ())) for task in self.held_out}
        return [(scores.get(task, 0.0) * size, size) for task, size in sizes.items()]
