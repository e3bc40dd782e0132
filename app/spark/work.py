"""What the steps of a Spark run share: its models, its context, its result and RDD helpers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from heapq import nsmallest
from itertools import chain, groupby
from typing import Any, NamedTuple, Self

from pyspark import RDD, Broadcast, SparkContext, StorageLevel
from pyspark.rdd import portable_hash
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StringType, StructField, StructType

from app.inference import ConfiguredMatcher, ConfiguredResolver
from app.storage.corrections import Corrections
from models.context.model import ContextModel
from models.errors import InvalidInputError
from models.kinds import load_matcher, load_model
from models.matching.verdict import MatchOptions
from models.names.glossary import NO_GLOSSARY, Glossary
from models.resolution.linking import NUMBER_COLUMNS
from models.resolution.pairs import LabelLookup, NoLabels, PairClassifier
from models.resolution.policy import PolicyOptions
from models.resolution.report import RunReport
from models.resolution.resolver import Resolver
from models.store.database import Database
from models.store.versions import load_version
from models.version import TrainedModel

# A run has a partition for each so many rows, and the driver sends a file in batches of this size.
ROWS_PER_PARTITION = 50_000
# The most products that one task assigns or merges together. A larger component is cut.
PART_SIZE = 100_000


# Takes a key, its values on the held side, and its values on the streamed side.
CogroupFunction = Callable[[Any, list[Any], Iterator[Any]], Iterable[Any]]


@dataclass(frozen=True)
class PortableMatcher:
    """A matcher as plain data, so that an executor needs neither the database nor a bundle file."""

    trained: TrainedModel
    options: MatchOptions
    glossary: Glossary = NO_GLOSSARY

    @cached_property
    def configured_matcher(self) -> ConfiguredMatcher:
        matcher = replace(load_matcher(self.trained), glossary=self.glossary)
        return ConfiguredMatcher(self.trained.kind, 0, matcher, self.options, Corrections())


@dataclass(frozen=True)
class PortableResolver:
    """A resolver as plain data. Each process builds its own from it, with its own caches."""

    matcher: TrainedModel
    context: TrainedModel
    options: MatchOptions
    policy: PolicyOptions
    labels: LabelLookup = field(default_factory=NoLabels)
    glossary: Glossary = NO_GLOSSARY

    @classmethod
    def of(cls, resolution: ConfiguredResolver, database: Database) -> Self:
        """Copy a configured resolver, with its model versions read from the database."""
        configured, context = resolution.configured_matcher, resolution.context
        resolver = resolution.resolver
        with database.read() as connection:
            matcher = load_version(connection, configured.name, configured.version)
            trained = load_version(connection, context.name, context.version)
        classifier, glossary = resolver.classifier, configured.matcher.glossary
        return cls(
            matcher, trained, classifier.options, resolver.options, classifier.labels, glossary
        )

    @cached_property
    def resolver(self) -> Resolver:
        matcher = replace(load_matcher(self.matcher), glossary=self.glossary)
        classifier = PairClassifier(matcher, self.options, self.labels)
        return Resolver(classifier, load_context_model(self.context), self.policy)


def load_context_model(trained: TrainedModel) -> ContextModel:
    """Load a context model, refusing a model of any other kind."""
    if isinstance(model := load_model(trained), ContextModel):
        return model
    raise InvalidInputError(
        f"A model of kind {trained.kind} cannot score in context.", code="wrong_kind"
    )


@dataclass(frozen=True)
class SparkRunContext:
    """One run's broadcasts and sizes, and the shuffles that depend on them.

    `packed` holds a `PortableResolver`. `placeholders` holds the set of placeholder codes, once
    they have been found. One task may assign or merge `part_size` products.
    """

    portable_resolver: Broadcast
    partitions: int
    part_size: int = PART_SIZE
    placeholders: Broadcast | None = None

    @property
    def resolver(self) -> Resolver:
        """The resolver, which knows nothing of the catalogue yet."""
        resolver: Resolver = self.portable_resolver.value.resolver
        return resolver

    @property
    def classifier(self) -> PairClassifier:
        """The pair classifier, which knows the placeholders and no more of the catalogue."""
        codes = self.placeholders.value if self.placeholders else frozenset()
        return replace(self.resolver.classifier, is_placeholder=codes.__contains__)

    def cogroup_sorted(self, held: RDD, streamed: RDD, function: CogroupFunction) -> RDD:
        """Join two keyed RDDs by sorting, and yield what `function` gives for each key.

        Only a key's `held` values are in memory. PySpark's own join holds both sides of a key,
        however common the key.
        """
        sides = held.map(partial(_tagged, 0)).union(streamed.map(partial(_tagged, 1)))
        together = sides.repartitionAndSortWithinPartitions(self.partitions, _hash_of_key)
        return together.mapPartitions(partial(_apply_by_key, function))

    def in_order(self, numbered: RDD, last: int) -> RDD:
        """Sort rows that are keyed by numbers up to `last`, and drop the keys.

        Unlike `sortByKey`, it needs no sampling pass.
        """
        count = self.partitions
        return numbered.repartitionAndSortWithinPartitions(
            count, lambda number: min(number * count // (last + 1), count - 1)
        ).values()


def _tagged(side: int, row: tuple[Any, Any]) -> tuple[tuple[Any, int], Any]:
    return (row[0], side), row[1]


def _hash_of_key(tagged: tuple[Any, int]) -> int:
    return int(portable_hash(tagged[0]))


def _apply_by_key(
    function: CogroupFunction, rows: Iterable[tuple[tuple[Any, int], Any]]
) -> Iterator[Any]:
    for key, both in groupby(rows, key=lambda row: row[0][0]):
        yield from function(key, *_split_sides(both))


def _split_sides(rows: Iterator[tuple[tuple[Any, int], Any]]) -> tuple[list[Any], Iterator[Any]]:
    """Split one key's sorted rows into a list of held values and an iterator of streamed ones."""
    held: list[Any] = []
    for (_, is_streamed), value in rows:
        if is_streamed:
            return held, chain([value], (value for _, value in rows))
        held.append(value)
    return held, iter(())


class SparkResult(NamedTuple):
    """A run's output: rows of text that are still on the executors, in the order of the offers.

    `uncertain_pairs` gives the rows of `dedupe --review`. It and `report` take more jobs, which run
    only if they are called.
    """

    header: Sequence[str]
    rows: RDD
    report: Callable[[], RunReport]
    uncertain_pairs: Callable[[], RDD] | None = None

    def frame(self, spark: SparkSession) -> DataFrame:
        """Convert the rows to a DataFrame, with scores and prices as doubles."""
        schema = StructType([StructField(name, StringType()) for name in self.header])
        frame = spark.createDataFrame(self.rows, schema, verifySchema=False)
        numbers = {
            name: frame[name].cast("double") for name in self.header if name in NUMBER_COLUMNS
        }
        return frame.withColumns(numbers)


def partitions_for(context: SparkContext, rows: int) -> int:
    """Choose a partition for each `ROWS_PER_PARTITION` rows, and at least Spark's parallelism."""
    return int(max(context.defaultParallelism, -(-rows // ROWS_PER_PARTITION)))


def persist_to_disk(rows: RDD) -> RDD:
    """Persist rows that are used twice. Unlike a local checkpoint, they survive a lost executor."""
    return rows.persist(StorageLevel.DISK_ONLY)


def take_smallest(rows: RDD, count: int) -> list[Any]:
    """Bring the `count` smallest rows to the driver, in order.

    `takeOrdered` would bring that many from every partition.
    """
    select = partial(nsmallest, count)
    return list(rows.mapPartitions(select).repartition(1).mapPartitions(select).collect())


def collect_by_keys(keyed: RDD, keys: Iterable[Any]) -> dict[Any, Any]:
    """Bring the rows that have these keys to the driver."""
    wanted = frozenset(keys)
    return dict(keyed.filter(lambda row: row[0] in wanted).collect()) if wanted else {}
