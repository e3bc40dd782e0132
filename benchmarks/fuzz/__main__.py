"""Fuzz the name reader or the file readers for ten minutes of processor time.

    python -m benchmarks.fuzz names|files [--seconds 600] [--folder build/fuzz]

The folder keeps the inputs that reached new code, so a later run goes on from there. It also gets
one input and its traceback for each distinct fault. The exit status is 1 if there was any.
"""

import importlib
import os
import sys
from pathlib import Path
from random import Random
from typing import Annotated, Literal

import atheris
import typer

from benchmarks.fuzz.campaign import Campaign, Target
from benchmarks.fuzz.mutation import change_a_word

# libFuzzer ends the run, and saves the input, when one takes longer or needs more memory.
LIMITS = ["-timeout=20", "-rss_limit_mb=2048", "-max_len=16384"]


def main(
    reader: Literal["names", "files"],
    seconds: Annotated[float, typer.Option(min=1, help="Of processor time.")] = 600,
    folder: Path = Path("build/fuzz"),
    compiled: Annotated[bool, typer.Option(help="Use compiled modules, unguided.")] = False,
) -> None:
    if not compiled:
        os.environ["SAMESKU_PLAIN_PYTHON"] = "1"  # atheris cannot see into compiled modules.
    with atheris.instrument_imports(include=["models"]):
        target: Target = importlib.import_module(f"benchmarks.fuzz.{reader}")
    if compiled and not importlib.import_module("models.compiled").in_use():
        raise typer.BadParameter("The compiled modules are not in use. Run `make compile`.")
    campaign = Campaign(target, folder / reader)
    words = [word.encode() for word in target.words()]

    def try_input(data: bytes) -> None:
        campaign.try_input(data)
        if campaign.seconds >= seconds:
            print(campaign.summary(), flush=True)
            os._exit(bool(campaign.faults))  # libFuzzer never returns, and counts only wall time.

    def mutate(data: bytes, max_size: int, seed: int) -> bytes:
        changed = change_a_word(data, words, Random(seed)) if seed % 2 else None
        return (changed or atheris.Mutate(data, max_size))[:max_size]

    arguments = [sys.argv[0], *LIMITS, *campaign.libfuzzer_arguments()]
    atheris.Setup(arguments, try_input, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    typer.run(main)
