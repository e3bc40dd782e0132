"""Render a run's report as a few sentences, as JSON, or as one HTML page.

The sentences go to standard error and to the top of the page. The page needs no script, no other
file and no network.
"""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from string import Template

from models.errors import InvalidInputError
from models.resolution.report import BINS, Call, Learnt, Measured, Point, RunReport, Share

WARNING = "Warning: "
SUFFIXES = (".json", ".html", ".htm")

_EXAMPLES = 3
_WIDTH, _HEIGHT = 400, 240
_TITLES = {"link": "Linking report", "dedupe": "De-duplication report"}


def report_summary_lines(report: RunReport) -> Iterator[str]:
    """Summarise a report in sentences: the counts first, and the warnings last."""
    yield " ".join(f"{name}: {count:,}." for name, count in report_counts(report).items())
    if (estimate := report["estimated_precision"]) is not None:
        checked = report["learnt"]["known_pairs"] and report["barcodes"]
        basis = "checked against barcodes" if checked else "by the scores, unchecked"
        yield (
            f"Estimated precision: {estimate:.1%} ({basis}), accepting scores from "
            f"{report['policy']['accept']:g}."
        )
    if report["barcodes"]:
        yield f"With the barcodes hidden: {_measured_text(report['barcodes'])}."
    if report["truth"]:
        yield f"Against the truth: {_measured_text(report['truth'])}."
    if report["learnt"]["pairs"]:
        yield _learnt_text(report["learnt"])
    if contrasts := report["learnt"]["contrasts"][:_EXAMPLES]:
        yield f"Kept apart as variants: {_contrasts_text(contrasts)}."
    yield from (WARNING + warning for warning in report["warnings"])


def report_counts(report: RunReport) -> dict[str, int]:
    """Pick the headline counts, by their captions."""
    counts, decisions = report["counts"], report["decisions"]
    if report["task"] == "link":
        return {
            "Offers": counts["offers"],
            "Matched": decisions["match"],
            "To review": decisions["review"],
            "Not found": decisions["no_match"],
        }
    return {
        "Products": counts["products"],
        "Clusters": counts["clusters"],
        "Pairs to review": counts["doubts"],
    }


def _measured_text(measured: Measured) -> str:
    precision, recall = _share_text(measured["precision"]), _share_text(measured["recall"])
    return f"precision {precision}, recall {recall}"


def _share_text(share: Share | None) -> str:
    if share is None:
        return "unknown"
    return f"{share['value']:.1%} ({share['low']:.1%} to {share['high']:.1%}, of {share['of']:,})"


def _contrasts_text(contrasts: Iterable[list[str]]) -> str:
    return "; ".join(f"{a!r} and {b!r}" if b else f"with and without {a!r}" for a, b in contrasts)


def _learnt_text(learnt: Learnt) -> str:
    """Say what was learnt. Quoting by `repr` keeps control characters from reaching a terminal."""
    noise = ", ".join(map(repr, learnt["noise_words"][:_EXAMPLES]))
    alike = ", ".join(
        f"{short!r} for {long!r}" for short, long in learnt["abbreviations"][:_EXAMPLES]
    )
    learnt_items = [
        f"noise words such as {noise}" if noise else "",
        alike,
        f"{len(learnt['price_levels'])} price levels" if learnt["price_levels"] else "",
        "word vectors" if learnt["vectors"] else "",
        f"a scorer refitted on {learnt['known_pairs']:,} known pairs" if learnt["refitted"] else "",
    ]
    listed = "; ".join(filter(None, learnt_items))
    return f"Learnt from {learnt['pairs']:,} pairs{': ' if listed else ''}{listed}."


def check_suffix(suffix: str) -> None:
    """Refuse a file suffix that names no report format."""
    if suffix.lower() not in SUFFIXES:
        raise InvalidInputError("A report is JSON or a web page. End its name in .json or .html.")


def render_report(report: RunReport, suffix: str) -> str:
    """Render a report as JSON or as HTML, by its file's suffix."""
    if suffix.lower() == ".json":
        return json.dumps(report, ensure_ascii=False, indent=2) + "\n"
    page = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
    _, *findings = report_summary_lines(report)
    return page.substitute(
        title=_TITLES[report["task"]],
        figures="".join(
            f"<div><dt>{name}</dt><dd>{n}</dd></div>" for name, n in _headline_numbers(report)
        ),
        summary="".join(map(_summary_paragraph, findings)),
        curves=_curves_chart(report),
        histogram=_histogram_chart(report),
        learnt="\n".join(f"<tr>{_cells(row)}</tr>" for row in _learnt_rows(report["learnt"])),
        calls="\n".join(map(_call_row, report["closest_calls"])),
    )


def _headline_numbers(report: RunReport) -> list[tuple[str, str]]:
    estimate = report["estimated_precision"]
    return [
        *((name, f"{count:,}") for name, count in report_counts(report).items()),
        ("Estimated precision", "None" if estimate is None else f"{estimate:.1%}"),
    ]


def _summary_paragraph(line: str) -> str:
    kind = "warning" if line.startswith(WARNING) else "finding"
    return f'<p class="{kind}">{escape(line)}</p>'


def _call_row(call: Call) -> str:
    texts = call["id"], call["name"], call["match_id"], call["match_name"], f"{call['score']:.3f}"
    return f'<tr>{_cells(texts)}<td class="{call["decision"]}">{call["decision"]}</td></tr>'


def _learnt_rows(learnt: Learnt) -> list[tuple[str, str]]:
    levels = learnt["price_levels"].items()
    learnt_items = {
        "Pairs to learn from": f"{learnt['pairs']:,}",
        "Noise words": ", ".join(learnt["noise_words"]),
        "Words that stand for each other": ", ".join(map(" = ".join, learnt["abbreviations"])),
        "Words that tell variants apart": _contrasts_text(learnt["contrasts"]),
        "Price levels": ", ".join(f"{name} ×{level:g}" for name, level in levels),
        "Word vectors": "Trained" if learnt["vectors"] else "",
        "Pairs known by barcode or label": f"{learnt['known_pairs']:,}",
        "Conflicts that they contradict": ", ".join(learnt["tolerated_conflicts"]),
    }
    return [(name, value or "None") for name, value in learnt_items.items()]


def _cells(texts: Iterable[str]) -> str:
    return "".join(f'<td dir="auto">{escape(text)}</td>' for text in texts)


def _curves_chart(report: RunReport) -> str:
    """Draw precision against recall. A dot marks what the run reached."""
    curves = {"estimated": report["estimated_curve"]}
    for name, measured in (("barcodes", report["barcodes"]), ("truth", report["truth"])):
        curves[name] = measured["curve"] if measured else []
    curves = {name: points for name, points in curves.items() if points}
    lowest = min((point["precision"] for points in curves.values() for point in points), default=0)
    floor = min(int(lowest * 5) / 5, 0.8)

    def place(point: Point) -> tuple[float, float]:
        return round(point["recall"] * _WIDTH, 1), round(
            (1 - point["precision"]) / (1 - floor) * _HEIGHT, 1
        )

    marks = []
    for name, points in curves.items():
        path = " ".join("{},{}".format(*place(point)) for point in points)
        dots = (place(point) for point in _operating_point(report, name, points))
        circles = "".join(f'<circle cx="{x}" cy="{min(y, _HEIGHT)}" r="4"/>' for x, y in dots)
        marks.append(f'<g class="{name}"><polyline points="{path}"/>{circles}</g>')
    heights = [f"{floor + (1 - floor) * step / 4:.0%}" for step in range(5)]
    names = {"estimated": "Estimated", "barcodes": "Barcodes hidden", "truth": "Truth"}
    legend = "".join(f'<span class="{name}">{names[name]}</span>' for name in curves)
    widths = [f"{step / 4:.0%}" for step in range(5)]
    return f'{_chart(marks, "Recall", widths, "Precision", heights)}<p class="legend">{legend}</p>'


def _operating_point(report: RunReport, name: str, points: Sequence[Point]) -> Iterator[Point]:
    """Yield the point that the run reached on a curve, if it accepted anything.

    The estimated curve has no measurement, so its point is that of the nearest threshold.
    """
    cut = report["policy"]["accept"]
    measured = {"barcodes": report["barcodes"], "truth": report["truth"]}.get(name)
    if measured is None:
        yield min(points, key=lambda point: abs(point["cut"] - cut))
    elif (precision := measured["precision"]) and (recall := measured["recall"]):
        yield {"cut": cut, "precision": precision["value"], "recall": recall["value"]}


def _histogram_chart(report: RunReport) -> str:
    counts, policy = report["histogram"], report["policy"]
    top, width = 4 * _round_step(max(counts) / 4), _WIDTH / BINS
    bars = []
    for at, count in enumerate(counts):
        middle, height = (at + 0.5) / BINS, count / top * _HEIGHT
        band = (
            "match"
            if middle >= policy["accept"]
            else "review"
            if middle >= policy["reject"]
            else "no_match"
        )
        bars.append(
            f'<rect class="{band}" x="{at * width + 1}" y="{_HEIGHT - height:.1f}" '
            f'width="{width - 2}" height="{height:.1f}"><title>{count:,}</title></rect>'
        )
    scores = [f"{step / 4:g}" for step in range(5)]
    heights = [f"{top * step // 4:,}" for step in range(5)]
    return _chart(bars, "Score", scores, "Offers" if report["task"] == "link" else "Pairs", heights)


def _round_step(least: float) -> int:
    """Round up to one significant digit."""
    unit: int = 10 ** int(math.log10(max(least, 1)))
    return max(math.ceil(least / unit), 1) * unit


def _chart(marks: Iterable[str], across: str, xs: Sequence[str], up: str, ys: Sequence[str]) -> str:
    """Frame SVG marks with axes. `xs` and `ys` label five even ticks, from the origin."""
    ticks = []
    for step, (x, y) in enumerate(zip(xs, ys, strict=True)):
        left, top = step * _WIDTH / 4, _HEIGHT - step * _HEIGHT / 4
        ticks += [
            f'<line x2="{_WIDTH}" y1="{top}" y2="{top}"/>',
            f'<text x="-6" y="{top + 4}" text-anchor="end">{y}</text>',
            f'<text x="{left}" y="{_HEIGHT + 18}" text-anchor="middle">{x}</text>',
        ]
    box, title = f"-56 -30 {_WIDTH + 80} {_HEIGHT + 72}", f"{up} by {across.lower()}"
    return (
        f'<svg viewBox="{box}" role="img" aria-label="{title}">{"".join(ticks)}'
        f'<text x="{_WIDTH / 2}" y="{_HEIGHT + 38}" text-anchor="middle">{across}</text>'
        f'<text x="-50" y="-16">{up}</text>{"".join(marks)}</svg>'
    )
