"""`SparkEngine`: Samesku on DataFrames, for Spark programs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from app.inference import override_thresholds
from app.spark.reading import DistributedListings, read_frame
from app.spark.runs import dedupe_on_spark, link_on_spark, score_on_spark
from app.spark.work import (
    PART_SIZE,
    PortableMatcher,
    PortableResolver,
    SparkResult,
    SparkRunContext,
    load_context_model,
    partitions_for,
)
from models.errors import InvalidInputError
from models.files.glossary import load_glossary
from models.files.problems import OnProblem
from models.kinds import load_matcher
from models.matching.verdict import MatchOptions, given_thresholds, ignored_kinds
from models.resolution.policy import DEFAULT_PRECISION, PolicyOptions
from models.resolution.report import RunReport
from models.store.bundle import read_bundle
from models.store.starters import STARTER_FOLDER

# Maps a field to its column, as `--column` does.
Columns = Mapping[str, str] | None


class SparkEngine:
    """Scoring, linking and de-duplication of DataFrames.

    `bundle` and `context` are a matcher and a context model from `samesku models export`, and
    default to the starters. No database is opened, so feedback plays no part. `glossary` is a
    file as for `--glossary`, or that JSON as a dictionary.

    Each method takes and gives what the command of its name does. So `threshold` is the cut of
    `score`, and for `link` and `dedupe` a floor under the cut that `precision` sets.
    """

    def __init__(
        self,
        spark: SparkSession,
        bundle: Path | str = STARTER_FOLDER / "equivalence.samesku",
        *,
        context: Path | str = STARTER_FOLDER / "context.samesku",
        ignore: Iterable[str] = (),
        glossary: Path | str | Mapping[str, object] | None = None,
        precision: float = DEFAULT_PRECISION,
        threshold: float | None = None,
        explain: bool = False,
        part_size: int = PART_SIZE,
    ) -> None:
        if part_size < 2:
            raise InvalidInputError(f"part_size must be at least 2, but is {part_size}.")
        kinds = ignored_kinds([ignore] if isinstance(ignore, str) else ignore)
        checked = load_glossary(glossary)
        policy = PolicyOptions(precision, given_thresholds(threshold))
        trained, trained_context = read_bundle(Path(bundle)), read_bundle(Path(context))
        load_context_model(trained_context)  # A wrong file is refused here, and not by an executor.
        thresholds = override_thresholds(load_matcher(trained).thresholds, policy.thresholds)
        portable = PortableMatcher(trained, MatchOptions(kinds, thresholds, explain), checked)
        self._spark, self._explain, self._part_size = spark, explain, part_size
        self._matcher = spark.sparkContext.broadcast(portable)
        self._resolver = PortableResolver(
            trained, trained_context, MatchOptions(kinds), policy, glossary=checked
        )
        self._report: Callable[[], RunReport] | None = None

    def score(
        self, pairs: DataFrame, *, columns: Columns = None, keep_bad_rows: bool = False
    ) -> DataFrame:
        """Add `score`, `decision` and `match` to each row of pairs, lazily.

        A bad row fails the job. With `keep_bad_rows` it gets no verdict, and a column `problem`.
        """
        return score_on_spark(
            pairs, self._matcher, columns, explain=self._explain, keep_bad_rows=keep_bad_rows
        )

    def link(
        self,
        offers: DataFrame,
        catalogue: DataFrame,
        *,
        one_to_one: bool = False,
        strict: bool = False,
        truth: str | None = None,
        columns: Columns = None,
        catalogue_columns: Columns = None,
        on_problem: OnProblem | None = None,
        on_warning: OnProblem | None = None,
    ) -> DataFrame:
        """Find the best catalogue product for each offer, or none.

        It learns from the tables before it returns, so most of its work is not lazy. A bad row
        raises, unless `on_problem` takes it. `on_warning` takes each warning about a price.
        """
        offer_fields, product_fields = (
            _with_truth(columns, truth),
            _with_truth(catalogue_columns, truth),
        )
        queries = read_frame(offers, "offers", offer_fields, on_problem, on_warning)
        products = read_frame(catalogue, "catalogue", product_fields, on_problem, on_warning)
        portable = replace(
            self._resolver,
            options=replace(self._resolver.options, explain=self._explain),
            policy=replace(self._resolver.policy, strict=strict),
        )
        ctx, has_truth = self._run_context(portable, queries, products), truth is not None
        result = link_on_spark(queries, products, ctx, one_to_one=one_to_one, has_truth=has_truth)
        return self._finish(result)

    def dedupe(
        self,
        offers: DataFrame,
        *,
        one_per_source: bool = False,
        names: bool = False,
        truth: str | None = None,
        columns: Columns = None,
        on_problem: OnProblem | None = None,
        on_warning: OnProblem | None = None,
    ) -> DataFrame:
        """Give each offer a cluster, which it shares with the offers of the same item.

        Like `link`, it is mostly not lazy, and raises on a bad row unless `on_problem` takes it.
        """
        listings = read_frame(offers, "offers", _with_truth(columns, truth), on_problem, on_warning)
        ctx, has_truth = self._run_context(self._resolver, listings), truth is not None
        result = dedupe_on_spark(
            listings, ctx, one_per_source=one_per_source, names=names, has_truth=has_truth
        )
        return self._finish(result)

    def report(self) -> RunReport:
        """Report on the last `link` or `dedupe`, as `--report` does. The first call runs jobs."""
        if not self._report:
            raise InvalidInputError("There is no run to report on. Call link or dedupe first.")
        return self._report()

    def _run_context(
        self, portable: PortableResolver, *tables: DistributedListings
    ) -> SparkRunContext:
        context = self._spark.sparkContext
        partitions = partitions_for(context, sum(table.rows for table in tables))
        return SparkRunContext(context.broadcast(portable), partitions, self._part_size)

    def _finish(self, result: SparkResult) -> DataFrame:
        self._report = cache(result.report)
        return result.frame(self._spark)


def _with_truth(columns: Columns, heading: str | None) -> Columns:
    return columns if heading is None else {**(columns or {}), "cluster": heading}
