"""`samesku evaluate`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.files import Columns, Delimiter, Encoding, FileReading, Sheet, SkipBadRows
from app.cli.options import Ignore, Threshold, Version, ignored_kinds

if TYPE_CHECKING:
    from models.matching.evaluation import Report


def evaluate(
    model: Annotated[str, typer.Argument(help="The model's name, such as equivalence.")],
    file: Annotated[Path, typer.Argument(help="Labelled pairs that it was not trained on.")],
    version: Version = None,
    ignore: Ignore = None,
    threshold: Threshold = None,
    mistakes: Annotated[int, typer.Option(min=0, help="How many of the worst to list.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a report.")] = False,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    skip_bad_rows: SkipBadRows = False,
) -> None:
    """Report precision, recall, F1, calibration and the worst mistakes. Feedback is not applied."""
    from app.services import open_services
    from app.verdicts import choose_judge
    from models.files.pairs import read_pairs
    from models.matching import evaluation

    reading = FileReading(columns, sheet, encoding, delimiter, skip_bad_rows)
    kinds, thresholds = ignored_kinds(ignore), {} if threshold is None else {"match": threshold}
    with open_services() as services:
        judge = choose_judge(services, model, version, ignore=kinds, thresholds=thresholds)
        options = reading.options(services.settings.file_limits)
        pairs = list(read_pairs(file, options, on_problem=reading.on_problem))
    report = evaluation.evaluate(judge.matcher, pairs, judge.options)
    if as_json:
        found = {"model": {"name": judge.name, "version": judge.version}} | _data(report, mistakes)
        print(json.dumps(found, ensure_ascii=False, indent=2))
    else:
        print(f"Version {judge.version} of {judge.name}", *_lines(report, mistakes), sep="\n")


def _data(report: "Report", mistakes: int) -> dict[str, Any]:
    worst = [
        {"left": left.name, "right": right.name, "label": match, "score": verdict.score}
        for (left, right, match), verdict in report.mistakes()[:mistakes]
    ]
    bands = [band._asdict() for band in report.bands()]
    return {**report.summary(), "calibration": bands, "mistakes": worst}


def _lines(report: "Report", mistakes: int) -> Iterator[str]:
    figures = report.summary()
    yield f"{figures['pairs']:,} pairs, of which {figures['matches']:,} match\n"
    yield f"Precision          {report.precision:6.1%}"
    yield f"Recall             {report.recall:6.1%}"
    yield f"F1                 {report.f1:6.1%}"
    yield f"Sent to review     {report.review_rate:6.1%}"
    yield f"Calibration error  {report.calibration_error:6.3f}"
    yield "\nScores       Pairs  Mean score  Really match"
    for low, high, pairs, mean_score, match_rate in report.bands():
        yield f"{low:.1f} to {high:.1f} {pairs:7,} {mean_score:11.2f} {match_rate:13.2f}"
    wrong = report.mistakes()
    if wrong and mistakes:
        yield f"\nThe worst of {len(wrong):,} mistakes"
    for (left, right, match), verdict in wrong[:mistakes]:
        causes = "".join(f", {c.kind} conflict" for c in verdict.conflicts)
        yield f"{'Missed' if match else 'False'} match (score {verdict.score:.2f}{causes})"
        yield f"  {left.name!r}\n  {right.name!r}"
