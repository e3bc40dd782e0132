"""The child process that answers the `samesku` package, whose own process cannot import `app`.

Each message is a line of JSON. A request on standard input is `{"call", "arguments"}`. It is
answered on standard output by any number of `{"progress"}`, then one `{"result"}` or `{"error"}`.
The process ends when its input does, so it cannot outlive its parent.
"""

import gc
import json
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, Annotated, Any

from pydantic import BeforeValidator, StrictBool

from app.api.schemas.validation import validate_fields
from app.catalog.extraction import TITLE_MODEL, extract_fields
from app.inference import choose_matcher, choose_resolver, read_glossary
from app.local import pairs, runs
from app.local.frames import ReadTable, SentTable, read_table
from app.options import Name, Precision, Probability, RequestModel, VersionNumber
from app.services import Services, open_services
from models.errors import SameskuError
from models.files.problems import MAX_LISTED_ROWS, BadRowError
from models.matching.verdict import ignored_kinds, scored_header
from models.names.glossary import NO_GLOSSARY, Glossary
from models.names.kinds import ConflictKind
from models.resolution.rendering import render_report, report_summary_lines
from models.resolution.resolver import Resolver
from models.tagger.extraction import Fields

# Starts each answer, to set it apart from whatever a `sitecustomize` may print.
RECORD_SEPARATOR = b"\x1e"

Json = dict[str, Any]


def _kinds(value: Any) -> frozenset[ConflictKind]:
    return ignored_kinds(map(str, value if isinstance(value, list) else filter(None, [value])))


class RunArguments(RequestModel):
    """The arguments of `samesku.link`, `dedupe` and `extract`."""

    tables: list[SentTable]
    model: Name | None = None
    version: VersionNumber | None = None
    ignore: Annotated[frozenset[ConflictKind], BeforeValidator(_kinds)] = frozenset()
    glossary: Json | str | None = None
    precision: Precision | None = None
    threshold: Probability | None = None
    truth: str | None = None
    skip_bad_rows: StrictBool = False
    explain: StrictBool = False
    strict: StrictBool = False
    one_to_one: StrictBool = False
    one_per_source: StrictBool = False
    names: StrictBool = False


class BadRowsError(SameskuError):
    """A table has bad rows. The package words the message, as it knows the frame's index."""

    def __init__(self, table: ReadTable) -> None:
        super().__init__("A table has bad rows.", code=BadRowError.code)
        self.problems = table.problems


class Bridge:
    """The calls that the package can make. The database is opened by the first that needs it."""

    def __init__(self, answers: IO[bytes], resources: ExitStack) -> None:
        self._answers = answers
        self._resources = resources
        self._last_glossary: tuple[object, Glossary] = (None, NO_GLOSSARY)
        self._calls: dict[str, Callable[[Json], object]] = {
            "match": self._match,
            "link": self._link,
            "dedupe": self._dedupe,
            "extract": self._extract,
        }

    def answer(self, line: bytes) -> None:
        try:
            request = json.loads(line)
            answer = {"result": self._calls[request["call"]](request["arguments"])}
        except Exception as error:
            answer = {"error": _error_body(error)}
        self._send(answer)

    @cached_property
    def _services(self) -> Services:
        return self._resources.enter_context(open_services())

    def _match(self, arguments: Json) -> object:
        kinds, glossary = _kinds(arguments.pop("ignore")), self._glossary(arguments.pop("glossary"))
        request = pairs.match_request(**arguments, ignore=kinds)
        return pairs.judge_pair(self._services, request, glossary)

    def _link(self, arguments: Json) -> Json:
        given = validate_fields(RunArguments, **arguments)
        resolver, (offers, catalogue) = self._resolver(given), self._read(given)
        result = runs.link_listings(
            offers.listings,
            catalogue.listings,
            resolver,
            self._progress,
            runs.run_workers(self._services),
            one_to_one=given.one_to_one,
            has_truth=given.truth is not None,
        )
        return _result_body(result, [offers, catalogue])

    def _dedupe(self, arguments: Json) -> Json:
        given = validate_fields(RunArguments, **arguments)
        resolver, [offers] = self._resolver(given), self._read(given)
        result = runs.dedupe_listings(
            offers.listings,
            resolver,
            self._progress,
            runs.run_workers(self._services),
            one_per_source=given.one_per_source,
            names=given.names,
            has_truth=given.truth is not None,
        )
        return _result_body(result, [offers])

    def _extract(self, arguments: Json) -> Json:
        given = validate_fields(RunArguments, **arguments)
        [sent] = given.tables
        sent.columns = {"id": "", "gtin": ""} | sent.columns  # Their faults are of no matter here.
        [table] = self._read(given, keep_cells=True)
        products = [listing.product for listing in table.listings]
        self._progress("extracting", 0, None)
        found = extract_fields(self._services, products, given.model or TITLE_MODEL, given.version)
        return {
            "table": _by_column(runs.ResultTable(Fields._fields, found)),
            "header": scored_header(table.header, Fields._fields)[: len(table.header)],
            "cells": table.cells,
            "inputs": [_input_body(table)],
        }

    def _resolver(self, given: RunArguments) -> Resolver:
        policy = runs.policy_options(given.precision, given.threshold, given.strict)
        matcher = choose_matcher(
            self._services,
            given.model,
            given.version,
            ignore=given.ignore,
            explain=given.explain,
            glossary=self._glossary(given.glossary),
        )
        return choose_resolver(self._services, matcher, policy).resolver

    def _glossary(self, source: Json | str | None) -> Glossary:
        """Read a glossary, unless it is the last one, as it is in a loop over pairs."""
        key = (source, _file_version(source) if isinstance(source, str) else None)
        if key != self._last_glossary[0]:
            self._last_glossary = key, read_glossary(self._services, source)
        return self._last_glossary[1]

    def _read(self, given: RunArguments, keep_cells: bool = False) -> list[ReadTable]:
        self._progress("reading", 0, None)
        tables = []
        for sent in given.tables:
            options = sent.read_options(self._services.settings.file_limits, given.truth)
            tables.append(table := read_table(sent, options, keep_cells=keep_cells))
            sent.values.clear()  # The run needs the memory.
            if table.problems and not given.skip_bad_rows:
                raise BadRowsError(table)
        return tables

    def _progress(self, stage: str, done: int, total: int | None) -> None:
        self._send({"progress": [stage, done, total]})

    def _send(self, message: Json) -> None:
        self._answers.write(RECORD_SEPARATOR + json.dumps(message).encode() + b"\n")
        self._answers.flush()


def _file_version(path: str) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):  # Reading it will say what is wrong.
        return (status := Path(path).stat()).st_mtime_ns, status.st_size
    return None


def _result_body(result: runs.RunResult, tables: list[ReadTable]) -> Json:
    return {
        "table": _by_column(result.table),
        "review": result.review and _by_column(result.review),
        "report": result.report,
        "summary": list(report_summary_lines(result.report)),
        "html": render_report(result.report, ".html"),
        "inputs": list(map(_input_body, tables)),
    }


def _by_column(table: runs.ResultTable) -> dict[str, list[str | None]]:
    rows = list(table.rows)
    return {name: [row[at] for row in rows] for at, name in enumerate(table.columns)}


def _input_body(table: ReadTable) -> Json:
    return {
        "ids": [listing.id for listing in table.listings],
        "rows": table.rows,
        "key": table.key,
        "skipped": list(map(asdict, table.problems)),
        "warnings": list(map(asdict, table.warnings)),
    }


def _error_body(error: Exception) -> Json:
    if isinstance(error, BadRowsError):
        listed = list(map(asdict, error.problems[:MAX_LISTED_ROWS]))
        return {"code": error.code, "problems": listed, "count": len(error.problems)}
    if isinstance(error, SameskuError):
        return {"code": error.code, "detail": error.detail, "kinds": _class_names(error)}
    detail = f"Samesku failed unexpectedly.\n{''.join(traceback.format_exception(error))}"
    return {"code": "internal_error", "detail": detail, "kinds": []}


def _class_names(error: Exception) -> list[str]:
    return [kind.__name__ for kind in type(error).__mro__]


def _read_until_closed(stream: IO[bytes], requests: SimpleQueue[bytes]) -> None:
    """Queue each request, and end the process with its input, even in the middle of a run."""
    try:
        for line in stream:
            requests.put(line)
    finally:
        os._exit(0)


def main() -> None:
    gc.set_threshold(50_000, 20)  # As the command does.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    requests = SimpleQueue[bytes]()
    stream = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    Thread(target=_read_until_closed, args=(stream, requests), daemon=True).start()
    with ExitStack() as resources:
        bridge = Bridge(answers, resources)
        while True:
            bridge.answer(requests.get())
