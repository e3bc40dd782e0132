"""A run's report, which is kept beside its result because that is the caller's own type."""

import json
import os
import weakref
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from samesku.errors import InvalidInputError, NotFoundError, RowProblem

# By the id of the result, since a frame cannot be a key.
_REPORTS: dict[int, "Report"] = {}


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """What a run decided, how sure it is, and what it learnt. Print it for a summary.

    `data` is the JSON of the command's `--report`, and `report["counts"]` reads from it. For
    `dedupe`, `review` is a table of the pairs in doubt. `skipped` has the bad rows, and `warnings`
    the cells and other rows that were left out.
    """

    data: dict[str, Any]
    summary: list[str]
    html: str
    review: Any
    skipped: list[RowProblem]
    warnings: list[RowProblem]

    def __getitem__(self, name: str) -> Any:
        return self.data[name]

    def __repr__(self) -> str:
        return "\n".join(self.summary)

    def _repr_html_(self) -> str:
        """Frame the page, whose styles would otherwise change the notebook's."""
        return (
            f"<details><summary>{'<br>'.join(map(escape, self.summary))}</summary>"
            f'<iframe sandbox title="Report" style="width:100%;height:40rem;border:0" '
            f'srcdoc="{escape(self.html)}"></iframe></details>'
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report as JSON or as one web page, by the file's suffix."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".json", ".html", ".htm"):
            raise InvalidInputError(
                "A report is JSON or a web page. End its name in .json or .html.", "invalid_input"
            )
        as_json = json.dumps(self.data, ensure_ascii=False, indent=2) + "\n"
        text = as_json if suffix == ".json" else self.html
        Path(path).expanduser().write_text(text, encoding="utf-8")


def keep_report(result: object, kept: Report) -> None:
    _REPORTS[id(result)] = kept
    weakref.finalize(result, _REPORTS.pop, id(result), None)


def report(result: object) -> Report:
    """Give the report of the run that returned `result`."""
    if id(result) not in _REPORTS:
        raise NotFoundError(
            "This table has no report. Pass the very one that `link` or `dedupe` returned, before "
            "it is filtered or copied.",
            "no_report",
        )
    return _REPORTS[id(result)]
