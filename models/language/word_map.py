"""A map of chosen words in two dimensions, as an SVG picture."""

from collections.abc import Sequence
from itertools import islice
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from models.errors import InvalidInputError
from models.vectors import WordVectors
from models.version import Floats

MOST_WORDS = 200
OPENING_WORDS = 40
_SIZE, _MARGIN, _LINE = 480, 70, 14


def surroundings(vectors: WordVectors, centres: Sequence[str], k: int) -> dict[str, str | None]:
    """Centres and their neighbours, each with its centre. With none, the table's first words."""
    if not centres:
        words = (word for word in vectors.table.words if word.isalpha() and len(word) > 2)
        return dict.fromkeys(islice(words, OPENING_WORDS))
    chosen: dict[str, str | None] = {centre: centre for centre in centres}
    typed = {centre.casefold() for centre in centres}
    for centre in centres:
        near = (each.word for each in vectors.neighbours(centre, k) if each.word not in typed)
        chosen |= {word: centre for word in near if word not in chosen}
    return chosen


def project(vectors: WordVectors, words: Sequence[str]) -> Floats:
    """Classical scaling: the plane that best keeps the distances between the words' directions."""
    if not 3 <= len(words) <= MOST_WORDS:
        raise InvalidInputError(f"A map takes 3 to {MOST_WORDS} different words, not {len(words)}.")
    cosines = np.array([[vectors.similarity(a, b) for b in words] for a in words])
    centring = np.eye(len(words)) - 1 / len(words)
    spreads, axes = np.linalg.eigh(centring @ cosines @ centring)
    points: Floats = axes[:, :-3:-1] * np.sqrt(spreads[:-3:-1].clip(0))
    return points


def draw(words: Sequence[str], points: Floats, title: str) -> str:
    """Both axes have the same scale, so distances can be compared by eye."""
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    places = _SIZE / 2 + centred * (_SIZE / 2 - _MARGIN) / max(np.abs(centred).max(), 1e-9)
    frame = {"viewBox": f"0 0 {_SIZE} {_SIZE}", "font-family": "sans-serif", "font-size": "13"}
    svg = Element("svg", frame, xmlns="http://www.w3.org/2000/svg", width=str(_SIZE))
    SubElement(svg, "rect", width="100%", height="100%", fill="white", stroke="silver")
    SubElement(svg, "text", {"font-weight": "bold"}, x="12", y="24").text = title
    for word, (x, y), baseline in zip(words, places, _baselines(places), strict=True):
        SubElement(svg, "circle", cx=f"{x:.0f}", cy=f"{y:.0f}", r="3", fill="steelblue")
        SubElement(svg, "text", x=f"{x + 6:.0f}", y=f"{baseline + 4:.0f}").text = word
    return tostring(svg, encoding="unicode") + "\n"


def _baselines(places: Floats) -> Floats:
    """A label moves down until it is clear of those above it."""
    baselines, order = places[:, 1].copy(), np.argsort(places[:, 1])
    for rank, label in enumerate(order):
        above = order[:rank]
        near = above[np.abs(places[above, 0] - places[label, 0]) < _MARGIN * 0.7]
        baselines[label] = np.max(baselines[near] + _LINE, initial=baselines[label])
    return baselines
