"""The program's entry point, and its list of commands."""

import atexit
import gc
from typing import Annotated

import typer

from app.cli import extract, match, models, resolution, serve, train, vectors
from app.cli.console import exit_on_error, use_utf8

cli = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
cli.command()(serve.serve)
cli.command()(serve.worker)
cli.command()(serve.admin_token)
cli.command()(match.match)
cli.command()(match.score)
cli.command()(resolution.link)
cli.command()(resolution.dedupe)
cli.command()(extract.extract)
cli.command()(train.train)
cli.command()(train.evaluate)
cli.add_typer(models.cli, name="models")
cli.add_typer(vectors.cli, name="vectors")


def _show_version(asked: bool) -> None:
    if asked:
        from app.release import release_version

        print(f"samesku {release_version()}")
        raise typer.Exit


@cli.callback()
def samesku(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the release.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Tell whether two product listings are the same sellable item."""


def main() -> None:
    use_utf8()
    # A run makes millions of objects and few cycles, so the default collects far too often.
    gc.set_threshold(50_000, 20)
    atexit.register(gc.freeze)  # Or Python would spend a fifth of a second freeing its modules.
    with exit_on_error():
        cli(prog_name="samesku")
