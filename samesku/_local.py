"""`match`, `link`, `dedupe` and `extract`, which need no server."""

import os
import re
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, TypeVar, Unpack, overload

from samesku import _process, errors
from samesku._display import notebook, shown_progress
from samesku._process import Json, ProgressCallback
from samesku._reports import Report, keep_report
from samesku._tables import (
    AnyTable,
    FileTable,
    Headings,
    Records,
    Table,
    check_names,
    heading_text,
    open_table,
    own_ids,
    spelled_headings,
    to_json,
    typed,
    without_missing,
)
from samesku.answers import Product, Verdict, parse
from samesku.errors import RowProblem

if TYPE_CHECKING:
    from narwhals.typing import IntoFrame

Frame = TypeVar("Frame", bound="IntoFrame")
# A file, or `{"same": [[a, b]], "different": [[a, b]], "noise": [word]}`.
Glossary: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

MAX_SHOWN_WARNINGS = 5

_ERRORS = {
    kind.__name__: kind
    for kind in (
        errors.InvalidInputError,
        errors.TooLargeError,
        errors.NotFoundError,
        errors.ConflictError,
        errors.UnavailableError,
    )
}
_COLUMN_OPTION = re.compile(r"the column option `(\w+)=(HEADING)?`|--column (\w+)=(HEADING)")


class TableOptions(TypedDict, total=False):
    """The options of the commands, under the same names.

    `progress` may be a function of a stage's name, count and total. If it is False, nothing is
    shown, not even the report in a notebook.
    """

    model: str | None
    version: int | None
    columns: Headings | None
    skip_bad_rows: bool
    progress: bool | ProgressCallback


class RunOptions(TableOptions, total=False):
    precision: float | None
    threshold: float | None
    ignore: str | Sequence[str] | None
    glossary: Glossary | None
    truth: Hashable


class LinkOptions(RunOptions, total=False):
    catalogue_columns: Headings | None
    one_to_one: bool
    strict: bool
    explain: bool


class DedupeOptions(RunOptions, total=False):
    one_per_source: bool
    names: bool


def match(
    left: Product,
    right: Product,
    *,
    ignore: str | Sequence[str] | None = None,
    glossary: Glossary | None = None,
    threshold: float | None = None,
    explain: bool = False,
    model: str | None = None,
    version: int | None = None,
) -> Verdict:
    """Judge whether two products are the same item. Each is a name, or a dictionary with one.

    `ignore` lists the kinds of difference that do not count, such as `colour`, and `glossary` has
    your own synonyms. `threshold` is the score from which `match` is true, and `explain` adds the
    evidence.
    """
    pair = {"left": without_missing(left), "right": without_missing(right)}
    options = {"ignore": ignore, "glossary": _located(glossary), "threshold": threshold}
    options |= {"explain": explain, "model": model, "version": version}
    return parse(Verdict, _call("match", pair | options))


@overload
def link(offers: Frame, catalogue: AnyTable, **options: Unpack[LinkOptions]) -> Frame: ...
@overload
def link(offers: Records, catalogue: AnyTable, **options: Unpack[LinkOptions]) -> list[Json]: ...
def link(offers: AnyTable, catalogue: AnyTable, **options: Unpack[LinkOptions]) -> Any:
    """Find the best catalogue product for each offer, or none.

    The result is a table of the offers' type, with `id`, `name`, `match_id`, `match_name`, `score`
    and `decision`, and prices if both tables have them. `report(result)` says how sure the run is.

    Options:
        precision: The share of accepted matches that should be right. By default, 0.95.
        threshold: A floor, under which no score is accepted.
        ignore: Kinds of difference that do not count, such as `colour`.
        glossary: Your own synonyms, words that differ, and noise, as a file or a dictionary.
        one_to_one: Give no product to two offers.
        strict: Accept only what the pair alone supports.
        explain: Add the columns `reason` and `evidence`.
        columns, catalogue_columns: Headings by field, such as `{"name": "Title"}`.
        truth: A column whose equal values mark one item. It is hidden, and scores the run.
        skip_bad_rows: Warn of bad rows and go on, instead of raising.
        model, version: A matcher other than the default one.
        progress: False to show nothing, or a function of a stage's name, count and total.
    """
    check_names("link", options, LinkOptions.__annotations__)
    return _run("link", {"offers": offers, "catalogue": catalogue}, dict(options))


@overload
def dedupe(offers: Frame, **options: Unpack[DedupeOptions]) -> Frame: ...
@overload
def dedupe(offers: Records, **options: Unpack[DedupeOptions]) -> list[Json]: ...
def dedupe(offers: AnyTable, **options: Unpack[DedupeOptions]) -> Any:
    """Give each offer a cluster, which it shares with the offers of the same item.

    The result is a table of the offers' type, with `id`, `name` and `cluster`, which is the id of
    one member. `report(result).review` has the pairs in doubt.

    Options:
        one_per_source: Put no two offers of one source in a cluster.
        names: Add `cluster_name`, each cluster's representative name.
        The others, but for `one_to_one`, `strict` and `explain`, are as for `link`.
    """
    check_names("dedupe", options, DedupeOptions.__annotations__)
    return _run("dedupe", {"offers": offers}, dict(options))


@overload
def extract(products: Frame, **options: Unpack[TableOptions]) -> Frame: ...
@overload
def extract(products: Records, **options: Unpack[TableOptions]) -> list[Json]: ...
def extract(products: AnyTable, **options: Unpack[TableOptions]) -> Any:
    """Copy a table, adding `brand`, `type`, `model`, `colour`, `size`, `quantity` and `pack`.

    Each is a piece of the row's name, or missing. A column of the table's own with such a heading
    gets `input_` before it, and its brands are learnt. `columns`, `skip_bad_rows`, `model`,
    `version` and `progress` are as for `link`, but a frame keeps its bad rows, with no fields.
    """
    check_names("extract", options, TableOptions.__annotations__)
    tables = {"products": (table := open_table(products, "products"))}
    answer = _ask("extract", tables, dict(options))
    if isinstance(table, FileTable):
        table = Table(zip(answer["header"], _transposed(answer), strict=True))
    places = {row: at for at, row in enumerate(answer["inputs"][0]["rows"])}
    added = {
        name: [cells[places[row]] if row in places else None for row in range(table.count_rows())]
        for name, cells in answer["table"].items()
    }
    _warn(_row_messages(*_left_out(answer, tables)), depth=1)
    return table.extend(answer["header"], added)


def _transposed(answer: Json) -> list[list[str | None]]:
    return [[row[at] or None for row in answer["cells"]] for at in range(len(answer["header"]))]


def _run(call: str, given: Mapping[str, object], options: Json) -> Any:
    tables = {name: open_table(table, name) for name, table in given.items()}
    result, report = _build(_ask(call, tables, dict(options)), tables)
    keep_report(result, report)
    _warn([*_row_messages(report.skipped, report.warnings), *report["warnings"]], depth=2)
    if options.get("progress") is not False and (display := notebook()):
        display.display(report)
    return result


def _ask(call: str, tables: Mapping[str, Table], options: Json) -> Any:
    with shown_progress(options.pop("progress", True)) as on_progress:
        return _call(call, _run_arguments(tables, options), on_progress, tables)


def _run_arguments(tables: Mapping[str, Table], options: Json) -> Json:
    headings = [options.pop(name, None) for name in ("columns", "catalogue_columns")]
    sent = [
        {"name": name, "columns": spelled_headings(own), **table.message()}
        for (name, table), own in zip(tables.items(), headings, strict=False)
    ]
    if options.get("truth") is not None:
        options["truth"] = heading_text(options["truth"])
    if "glossary" in options:
        options["glossary"] = _located(options["glossary"])
    return options | {"tables": sent}


def _located(glossary: Glossary | None) -> object:
    """Make a glossary's path absolute, since the child's working directory does not follow ours."""
    if glossary is None or isinstance(glossary, Mapping):
        return glossary
    return Path(glossary).expanduser().absolute()


def _call(
    call: str,
    arguments: Json,
    on_progress: ProgressCallback | None = None,
    tables: Mapping[str, Table] | None = None,
) -> Any:
    answer = _process.ask(to_json({"call": call, "arguments": arguments}) + b"\n", on_progress)
    if "error" in answer:
        raise _error(answer["error"], tables or {})
    return answer["result"]


def _error(body: Json, tables: Mapping[str, Table]) -> errors.SameskuError:
    if "problems" in body:
        problems = _problems(body["problems"], tables)
        total = f"{body['count']:,} rows are bad. " if body["count"] > 1 else ""
        lines = [*map(str, problems), f"{total}To leave bad rows out, pass skip_bad_rows=True."]
        return errors.InvalidInputError("\n".join(lines), body["code"], problems=problems)
    kind = next((_ERRORS[name] for name in body["kinds"] if name in _ERRORS), errors.SameskuError)
    return kind(_in_our_terms(body["detail"], body["detail"].partition(":")[0]), body["code"])


def _problems(bodies: Iterable[Json], tables: Mapping[str, Table]) -> list[RowProblem]:
    def problem(file: str, row: int, column: str | None, detail: str) -> RowProblem:
        label = tables[file].label(row) if file in tables else None
        return RowProblem(file, row, column, _in_our_terms(detail, file), label)

    return [problem(**body) for body in bodies]


def _in_our_terms(detail: str, table: str) -> str:
    """Spell the command's options in a message as this package's."""
    option = "catalogue_columns" if table == "catalogue" else "columns"
    return _COLUMN_OPTION.sub(
        lambda found: f'`{option}={{"{found[1] or found[3]}": {found[2] or found[4]}}}`', detail
    ).replace("--one-per-source", "`one_per_source`")


def _build(answer: Json, tables: Mapping[str, Table]) -> tuple[Any, Report]:
    """Make the result and its report, with the caller's own ids and type of table."""
    offers, inputs = tables["offers"], answer["inputs"]
    own = [own_ids(table, read) for table, read in zip(tables.values(), inputs, strict=True)]
    ids = dict.fromkeys(("id", "cluster", "left_id", "right_id"), own[0]) | {"match_id": own[-1]}
    review = answer["review"] and offers.build(*typed(answer["review"], ids), None)
    report = Report(
        answer["report"], answer["summary"], answer["html"], review, *_left_out(answer, tables)
    )
    return offers.build(*typed(answer["table"], ids), inputs[0]["rows"]), report


def _left_out(
    answer: Json, tables: Mapping[str, Table]
) -> tuple[list[RowProblem], list[RowProblem]]:
    """Give the bad rows that were skipped, and the warnings about other rows and cells."""
    skipped, warned = (
        _problems((each for read in answer["inputs"] for each in read[kind]), tables)
        for kind in ("skipped", "warnings")
    )
    return skipped, warned


def _row_messages(skipped: Sequence[RowProblem], warned: Sequence[RowProblem]) -> Iterator[str]:
    """Make one message of the first few of each, since a table may have thousands."""
    for start, problems in (("Skipped ", skipped), ("", warned)):
        lines = [f"{start}{each}" for each in problems[:MAX_SHOWN_WARNINGS]]
        if more := len(problems) - len(lines):
            lines.append(f"There are {more:,} more.")
        if lines:
            yield "\n".join(lines)


def _warn(messages: Iterable[str], depth: int) -> None:
    """Warn at the caller's own line, from which this is `depth` of our functions away."""
    for message in messages:
        warnings.warn(message, errors.SameskuWarning, stacklevel=depth + 2)
