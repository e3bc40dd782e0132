"""Find the examples in the README, the docs and the model cards, with the answers that they show.

Each command of a shell block is an example, and so is each other block. An answer is shown by a
comment at a line's end, unless that is a sentence, or by a block of data straight after the code.
"""

import re
import shlex
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
# Examples run in this order on one service, so a page may use what an earlier one made.
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("models/*/*.md"))]
CODE = ("sh", "python", "sql")

_COMMENT = re.compile(r"\s+# (.*)$", re.MULTILINE)
_OMITTED = ("...", "…")


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    language: str
    text: str
    comments: tuple[str, ...] = ()
    answer: "Example | None" = None

    def __str__(self):
        return f"{self.page}:{self.line}: {self.text.splitlines()[0][:70]}"


def read_examples(path):
    found, is_after_code = [], False
    for token in MarkdownIt().parse(path.read_text(encoding="utf-8")):
        if token.type not in ("fence", "code_block"):
            is_after_code = False
            continue
        is_fenced = token.type == "fence"
        language = (token.info or "text") if is_fenced else "sh"
        block = Example(path.name, token.map[0] + 1 + is_fenced, language, token.content.strip())
        if language in ("sh", "bash", "shell"):
            found += _commands(block)
        elif language in CODE:
            found.append(replace(block, comments=_shown(_COMMENT.findall(block.text))))
        elif is_after_code:
            found[-1] = replace(found[-1], answer=block)
        else:
            found.append(block)
        is_after_code = language in (*CODE, "bash", "shell")
    return found


def quoted_commands(path):
    """The `samesku` commands that a page quotes within its sentences."""
    tokens = MarkdownIt().parse(path.read_text(encoding="utf-8"))
    spans = [each.content for t in tokens for each in t.children or () if each.markup == "`"]
    return [span for span in spans if re.match(r"(\.venv/bin/)?samesku ", span)]


def _commands(block):
    lines = []
    for number, line in enumerate(block.text.splitlines(), block.line):
        if not lines and line.strip()[:1] in ("", "#"):
            continue
        lines.append(line)
        text, *comment = _COMMENT.split("\n".join(lines))[:2]
        if _is_whole(text):
            yield Example(block.page, number + 1 - len(lines), "sh", text, _shown(comment))
            lines = []
    assert not lines, f"{block} does not end."


def _is_whole(command):
    try:
        shlex.split(command)
    except ValueError:  # An open quotation, or a backslash at the end.
        return False
    return True


def _shown(comments):
    return tuple(comment for comment in comments if not comment.endswith("."))


def agrees(shown, given):
    """Whether JSON that a page shows fits the JSON that was given.

    The page may leave out fields, round decimals, and write "..." for a value or a list's rest.
    """
    if isinstance(shown, dict):
        return isinstance(given, dict) and all(
            name in given and agrees(value, given[name]) for name, value in shown.items()
        )
    if isinstance(shown, list) and isinstance(given, list):
        if shown and shown[-1] in _OMITTED:
            shown, given = shown[:-1], given[: len(shown) - 1]
        return len(shown) == len(given) and all(map(agrees, shown, given))
    if isinstance(shown, Decimal):
        return isinstance(given, int | float) and Decimal(given).quantize(shown) == shown
    return shown in _OMITTED or shown == given
