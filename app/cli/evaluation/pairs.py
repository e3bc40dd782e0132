"""Reporting a matcher's results on labelled pairs."""

import json
from collections.abc import Iterator
from typing import Any

from app.verdicts import Judge
from models.matching.evaluation import Report, evaluate
from models.product import LabelledPair


def show(judge: Judge, pairs: list[LabelledPair], mistakes: int, as_json: bool) -> None:
    report = evaluate(judge.matcher, pairs, judge.options)
    if as_json:
        found = {"model": {"name": judge.name, "version": judge.version}} | _data(report, mistakes)
        print(json.dumps(found, ensure_ascii=False, indent=2))
    else:
        print(f"Version {judge.version} of {judge.name}", *_lines(report, mistakes), sep="\n")


def _data(report: Report, mistakes: int) -> dict[str, Any]:
    worst = [
        {"left": left.name, "right": right.name, "label": match, "score": verdict.score}
        for (left, right, match), verdict in report.mistakes()[:mistakes]
    ]
    bands = [band._asdict() for band in report.bands()]
    return {**report.summary(), "calibration": bands, "mistakes": worst}


def _lines(report: Report, mistakes: int) -> Iterator[str]:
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
