"""Every example in the README, the docs and the model cards, against the shipped starters.

A new example is run as it stands. If it reads a new file, add that to `files.py`. If it cannot be
run, or is data alone, give it an entry in `rules.py`.
"""

import os
import re
import shlex
from decimal import Decimal
from importlib.util import find_spec

import pytest
import typer

from app.cli.main import cli
from tests.docs.examples import CODE, PAGES, agrees, quoted_commands, read_examples
from tests.docs.files import write_files
from tests.docs.reader import Reader
from tests.docs.rules import DESCRIPTIONS, LEFT, SAMPLES, SLOW, applies
from tests.support.texts import NAMES

EXAMPLES = [read_examples(page) for page in PAGES]
SKIPPED = [*LEFT] if os.environ.get("SAMESKU_TEST_SLOW_EXAMPLES") else [*LEFT, SLOW]


@pytest.fixture
def reader(server, home, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files()
    shop = {"products": [{"id": name, "name": name} for name in NAMES[::10]]}
    server.http.put("/v1/catalogs/shop/products", json=shop).raise_for_status()
    return Reader(server, home, run)


def test_every_example_gives_what_its_page_shows(reader, subtests):
    for page in EXAMPLES:
        reader.turn_page()
        for example in page:
            with subtests.test(str(example)):
                try:
                    try_example(reader, example)
                except Exception as error:
                    error.add_note(f"In the example at {example}")
                    raise


def try_example(reader, example):
    if any(applies(pattern, example) for pattern in SKIPPED):
        check_names(example.text)
    elif example.language in CODE:
        reader.follow(example, DESCRIPTIONS)
    else:
        uses = [use for pattern, use in SAMPLES.items() if applies(pattern, example)]
        assert uses, "Nothing runs this block. Give it an entry in tests/docs/rules.py."
        uses[0](reader, example.text)


def check_names(text):
    """Check that a module, or a `samesku` command with its options, exists."""
    for module in re.findall(r"python -m ([\w.]+)", text):
        assert find_spec(module), f"There is no module {module}."
    if typed := re.match(r"(?:\.venv/bin/)?samesku (.*)", text, re.DOTALL):
        command, words = typer.main.get_command(cli), shlex.split(typed[1])
        while hasattr(command, "commands") and words and re.match("[a-z]", words[0]):
            assert words[0] in command.commands, f"There is no command {words[0]}."
            command = command.commands[words.pop(0)]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        options = {word.partition("=")[0] for word in words if word.startswith("-")}
        assert options <= known | {"--help"}


def test_the_commands_that_the_pages_quote_exist():
    commands = [command for page in PAGES for command in quoted_commands(page)]
    assert commands
    for command in commands:
        check_names(command)


def test_every_rule_still_has_its_example():
    examples = [example for page in EXAMPLES for example in page]
    patterns = [*LEFT, SLOW, *SAMPLES]
    assert [each for each in patterns if not any(applies(each, e) for e in examples)] == []


WRONG_PAGES = [
    "    curl localhost:8000/v1/no-such-route",
    "    samesku match a b --no-such-option",
    "    samesku match 'iPhone 5' 'iPhone 5'  # no_match",
    '    curl localhost:8000/healthz\n\n```json\n{"status": "asleep"}\n```',
    "```python\nprint(1 + 1)  # 3\n```",
    '```json\n{"answers": "nothing"}\n```',
    "    python -m benchmarks.no_such_module",
    "    samesku train rnn names.txt --no-such-option",
]


def test_a_wrong_example_fails(server, home, run, tmp_path):
    reader, page = Reader(server, home, run), tmp_path / "page.md"
    for text in WRONG_PAGES:
        page.write_text(text)
        [example] = read_examples(page)
        with pytest.raises(AssertionError):
            try_example(reader, example)


@pytest.mark.parametrize(
    ("shown", "given", "is_same"),
    [
        ({"score": Decimal("0.97")}, {"score": 0.9712, "match": True}, True),
        ({"score": Decimal("0.97")}, {"score": 0.9612}, False),
        ({"id": "..."}, {"id": 7}, True),
        ({"id": "..."}, {}, False),
        (["a", "..."], ["a", "b", "c"], True),
        (["a"], ["a", "b"], False),
    ],
)
def test_a_shown_answer_may_round_and_leave_out(shown, given, is_same):
    assert agrees(shown, given) == is_same
