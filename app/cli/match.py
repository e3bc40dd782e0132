"""`samesku match` and `samesku score`: verdicts for one pair of names, or for a file of pairs."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import (
    Columns,
    Delimiter,
    Encoding,
    Explain,
    FileOptions,
    GlossaryFile,
    Ignore,
    Model,
    Sheet,
    SkipBadRows,
    Threshold,
    Version,
    printed_warnings,
)
from app.cli.output import Output, check_destinations, table_output
from models.matching.verdict import (
    given_thresholds,
    ignored_kinds,
    scored_header,
    verdict_cells,
    verdict_columns,
)

if TYPE_CHECKING:
    from app.inference import ConfiguredMatcher
    from models.files.pairs import PairRow

BATCH_ROWS = 2000


def match(
    left: Annotated[str, typer.Argument(help="A product's name.")],
    right: Annotated[str, typer.Argument(help="Another product's name.")],
    model: Model = None,
    version: Version = None,
    ignore: Ignore = None,
    glossary: GlossaryFile = None,
    threshold: Threshold = None,
    explain: Explain = False,
) -> None:
    """Judge whether two names are the same item, and print the verdict as JSON."""
    from app.inference import read_glossary
    from app.local.pairs import judge_pair, match_request
    from app.services import open_services

    fields = {"left": left, "right": right, "model": model, "version": version, "explain": explain}
    request = match_request(threshold, **fields, ignore=ignored_kinds(ignore))
    with open_services() as services:
        body = judge_pair(services, request, read_glossary(services, glossary))
    print(json.dumps(body, ensure_ascii=False, indent=2))


def score(
    pairs: Annotated[Path, typer.Argument(help="A table with two products in each row.")],
    output: Output = None,
    model: Model = None,
    version: Version = None,
    ignore: Ignore = None,
    glossary: GlossaryFile = None,
    threshold: Threshold = None,
    explain: Explain = False,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    skip_bad_rows: SkipBadRows = False,
) -> None:
    """Add score, decision and match to each row of a file of pairs."""
    from app.inference import choose_matcher, read_glossary
    from app.services import open_services
    from models.files.pairs import open_pair_rows

    check_destinations([pairs, glossary], [output], prints=not output)
    file_options = FileOptions(columns, sheet, encoding, delimiter, skip_bad_rows)
    kinds, thresholds = ignored_kinds(ignore), given_thresholds(threshold)
    with open_services() as services, table_output(output, ["score"]) as write:
        configured = choose_matcher(
            services,
            model,
            version,
            ignore=kinds,
            thresholds=thresholds,
            explain=explain,
            glossary=read_glossary(services, glossary),
        )
        options = file_options.read_options(services.settings.file_limits)
        with (
            printed_warnings() as warn,
            open_pair_rows(
                pairs, options, on_problem=file_options.on_problem, on_warning=warn
            ) as table,
        ):
            header = scored_header(table.header, verdict_columns(explain))
            write(header, _scored_rows(table.rows, configured))


def _scored_rows(
    rows: Iterator["PairRow"], configured: "ConfiguredMatcher"
) -> Iterator[list[object]]:
    """Yield each row's cells followed by its verdict, scoring a batch at a time."""
    from app.cli.progress import count_progress

    with count_progress("Scoring pairs") as advance:
        while batch := list(islice(rows, BATCH_ROWS)):
            verdicts = configured.verdicts([(row.left, row.right) for row in batch])
            for row, verdict in zip(batch, verdicts, strict=True):
                yield [*row.cells, *verdict_cells(verdict, configured.options.explain)]
            advance(len(batch))
