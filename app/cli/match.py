"""`samesku match`."""

import json
from typing import Annotated

import typer

from app.cli.options import Explain, Ignore, Model, Threshold, Version, ignored_kinds


def match(
    left: Annotated[str, typer.Argument(help="A product's name.")],
    right: Annotated[str, typer.Argument(help="Another product's name.")],
    model: Model = None,
    version: Version = None,
    ignore: Ignore = None,
    threshold: Threshold = None,
    explain: Explain = False,
) -> None:
    """Judge whether two names are the same item, and print the verdict as JSON."""
    from app.api.schemas.faults import validated
    from app.api.schemas.matching import MatchRequest
    from app.services import open_services

    fields = {"left": left, "right": right, "model": model, "version": version, "explain": explain}
    request = validated(
        MatchRequest, **fields, ignore=ignored_kinds(ignore), thresholds={"match": threshold}
    )
    with open_services() as services:
        print(json.dumps(request.answer(services), ensure_ascii=False, indent=2))
