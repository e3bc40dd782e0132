"""A command writes the format that its output is named for, and destroys no input."""

import os
import signal
import subprocess
import sys

import pytest
from openpyxl import load_workbook

from app.processes import PACKAGE_ROOT
from tests.app.catalog.shop import read_csv
from tests.support.processes import run_apart

OFFERS = "id,name,stock\n1,Apple iPhone 5 Black,4\n2,Apple iPhone 5 Black,2\n"


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.csv").write_text(OFFERS)
    (path := tmp_path / "mine.csv").write_text(OFFERS)
    return path


def assert_refused(outcome, mine):
    assert (outcome.code, outcome.out) == (1, "")
    assert "Write to another" in outcome.err
    assert mine.read_text() == OFFERS


def test_every_spelling_of_the_input_is_refused(run, mine):
    mine.with_name("symbolic.csv").symlink_to(mine)
    os.link(mine, "hard.csv")
    mine.with_name("folder").symlink_to(mine.parent)
    spellings = ["mine.csv", "./mine.csv", mine, f"../{mine.parent.name}/mine.csv", "hard.csv"]
    spellings += ["symbolic.csv", "folder/mine.csv", "absent/../mine.csv", f"file://{mine}"]
    for spelling in spellings:
        assert_refused(run("dedupe", "mine.csv", "-o", spelling), mine)
        assert_refused(run("dedupe", spelling, "-o", "mine.csv"), mine)


@pytest.mark.parametrize(
    "command",
    [
        "dedupe mine.csv --review mine.csv",
        "dedupe mine.csv --report mine.csv",
        "dedupe mine.csv -o mine.csv --engine spark",
        "dedupe other.csv -o mine.csv --review ./mine.csv",
        "dedupe . -o inside.parquet --engine spark",
        "link mine.csv other.csv -o mine.csv",
        "link other.csv mine.csv -o mine.csv",
        "link other.csv mine.csv --report mine.csv",
        "score mine.csv -o mine.csv",
        "evaluate equivalence mine.csv --map mine.csv --words black,white",
    ],
)
def test_no_output_of_any_command_may_be_an_input_or_another_output(run, mine, command):
    assert_refused(run(*command.split()), mine)


@pytest.mark.parametrize(
    "command", ["models export equivalence", "vectors export equivalence", "dedupe mine.csv -o"]
)
def test_no_command_writes_over_the_database(run, mine, home, command):
    assert_refused(run(*command.split(), home / "samesku.db"), mine)
    assert run("models", "list").code == 0


def test_the_shells_redirections_hide_nothing(settings, mine):
    with mine.open("a") as appending, mine.open() as reading:
        assert run_apart("dedupe", mine, stdout=appending).code == 1
        assert run_apart("dedupe", "/dev/stdin", "-o", mine, stdin=reading).code == 1
    assert mine.read_text() == OFFERS


def test_an_earlier_result_is_replaced(run, mine):
    assert run("dedupe", "mine.csv", "-o", "other.csv", "--review", os.devnull).code == 0
    assert [row["cluster"] for row in read_csv(mine.with_name("other.csv").read_text())] == [
        "1"
    ] * 2


def test_each_file_of_a_link_has_its_own_encoding_and_delimiter(run, mine):
    name = "Káva zrnková Čerstvá 500 g"
    mine.write_bytes(f"id!name\n1!{name}\n".encode("windows-1250"))
    mine.with_name("other.csv").write_text(f"id,name\n2,{name}\n", encoding="utf-8")
    for files, flag in [
        (("mine.csv", "other.csv"), "--"),
        (("other.csv", "mine.csv"), "--catalogue-"),
    ]:
        outcome = run("link", *files, f"{flag}encoding", "windows-1250", f"{flag}delimiter", "!")
        [row] = read_csv(outcome.out)
        assert (row["name"], row["match_name"], row["decision"]) == (name, name, "match")


PRICED = "id,name,price\n007,=Fenwold KT170 kettle,19.50\n"
PAIRS = "id,left,right,price\n007,=Fenwold KT170 kettle,=Fenwold KT170 kettle,on request\n"


@pytest.mark.parametrize(
    ("command", "table", "expected"),
    [
        ("link mine.csv mine.csv", PRICED, {"match_id": "007", "price": 19.5, "score": 1}),
        ("dedupe mine.csv", PRICED, {"name": "=Fenwold KT170 kettle"}),
        ("extract mine.csv", PRICED, {"price": "19.50", "model": "KT170"}),
        ("score mine.csv", PAIRS, {"price": "on request", "score": 1, "match": True}),
    ],
)
def test_an_output_named_xlsx_is_a_workbook(run, mine, command, table, expected):
    mine.write_text(table)
    assert run(*command.split(), "-o", "out.XLSX").code == 0
    row = dict(zip(*load_workbook("out.XLSX").active.values, strict=True))
    assert row["id"] == "007"
    assert {heading: row[heading] for heading in expected} == pytest.approx(expected, abs=0.05)


def test_the_doubtful_pairs_may_be_a_workbook(run, mine):
    assert run("dedupe", mine, "--review", "doubts.xlsx").code == 0
    assert next(load_workbook("doubts.xlsx").active.values)[0] == "left_id"


@pytest.mark.parametrize("name", ["out.xls", "out.ods", "out.parquet", "out.json", "out.csv.gz"])
def test_csv_is_not_written_under_the_name_of_another_format(run, mine, name):
    outcome = run("dedupe", mine, "-o", name)
    assert (outcome.code, mine.with_name(name).exists()) == (1, False)
    assert ".xlsx" in outcome.err


KILLED_RUN = """
import os, pathlib, signal, sys
from app.cli.output import table_output
with table_output(pathlib.Path(sys.argv[1])) as write:
    write(["id"], [[number] for number in range(5000)])
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize("name", ["clusters.csv", "clusters.xlsx"])
def test_a_run_that_is_killed_leaves_the_folder_as_it_was(tmp_path, name):
    (output := tmp_path / name).write_text("earlier")
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, output], cwd=PACKAGE_ROOT)
    assert killed.returncode == -signal.SIGKILL
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "earlier")
