"""Send generated requests to every route. No answer may be a 5xx, or lie outside the document.

    python -m benchmarks.conformance [--examples 50] [--seed 0] [--no-boundaries] [--only REGEX]

Routes come from the server's own document, so a new one needs no entry here. Afterwards the jobs
that were accepted are run, training apart, and none may fail with `internal_error`.
"""

from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import schemathesis
import typer
from schemathesis.cli import schemathesis as command_line

from app.services import open_services
from benchmarks.conformance.steering import Steering
from benchmarks.conformance.stock import Stock
from benchmarks.crashes.deployment import TOKEN, deployed

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


def main(
    examples: Annotated[int, typer.Option(min=1, help="Random requests for each route.")] = 50,
    boundaries: Annotated[bool, typer.Option(help="Also try each field at its limits.")] = True,
    only: Annotated[str, typer.Option(help="The paths to try, as a regular expression.")] = ".",
    seed: int = 0,
    logs: Path = Path("build/conformance"),
) -> None:
    (logs := logs.absolute()).mkdir(parents=True, exist_ok=True)
    phases = "examples,coverage,fuzzing" if boundaries else "examples,fuzzing"
    options = {"phases": phases, "max-examples": examples, "seed": seed, "include-path-regex": only}
    with TemporaryDirectory() as folder, deployed(Path(folder), logs, "sqlite") as deployment:
        deployment.revive_api()
        with open_services(deployment.settings) as services, chdir(folder):
            stock = Stock(deployment.http, services)
            steering = Steering(stock, seed)
            status = _run_schemathesis(f"{deployment.http.base_url}", steering, options)
            faults = stock.job_faults()
    print(steering.summary(), *faults, sep="\n")
    raise typer.Exit(status or len(faults))


def _run_schemathesis(url: str, steering: Steering, options: dict[str, object]) -> int:
    # Schemathesis sets an attribute on a hook, which a bound method does not allow.
    schemathesis.hook("before_call")(partial(steering.before_call))
    schemathesis.hook("after_call")(partial(steering.after_call))
    options = options | {
        "header": f"Authorization: Bearer {TOKEN}",
        "checks": ",".join(CHECKS),
        "generation-database": "none",
        "suppress-health-check": "all",
        "warnings": "off",
        "request-timeout": 120,
    }
    arguments = [f"--{name}={value}" for name, value in options.items()]
    try:
        command_line(["run", f"{url.rstrip('/')}/openapi.json", *arguments])
    except SystemExit as ended:
        return int(ended.code or 0)
    return 0


if __name__ == "__main__":
    typer.run(main)
