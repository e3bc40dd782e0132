"""Options that every command which gives verdicts shares."""

from collections.abc import Iterable
from typing import Annotated

import typer

from models.errors import InvalidInputError
from models.names.kinds import KINDS, Kind

Model = Annotated[
    str | None, typer.Option("--model", help="The matcher to ask. By default, equivalence.")
]
Version = Annotated[
    int | None, typer.Option("--version", min=1, help="A version other than the active one.")
]
Threshold = Annotated[
    float | None,
    typer.Option("--threshold", min=0, max=1, help="The score from which `match` is true."),
]
Explain = Annotated[bool, typer.Option("--explain", help="Also say what moved the score.")]
Ignore = Annotated[
    list[str] | None,
    typer.Option(
        "--ignore",
        metavar="KIND",
        help=f"A kind of difference that does not count; repeat it for more: {', '.join(KINDS)}.",
    ),
]


def ignored_kinds(values: Iterable[str] | None) -> frozenset[Kind]:
    """Takes `--ignore colour,size` as well as the option repeated."""
    asked = {part.strip() for value in values or () for part in value.split(",")}
    if unknown := sorted(asked.difference(KINDS)):
        raise InvalidInputError(f"Cannot ignore {unknown[0]!r}. The kinds are: {', '.join(KINDS)}.")
    return frozenset(kind for kind in KINDS if kind in asked)


def given_thresholds(threshold: float | None) -> dict[str, float]:
    """Without `--threshold`, the model's own hold."""
    return {} if threshold is None else {"match": threshold}
