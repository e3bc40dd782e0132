import gzip
import json

import pytest

from models.errors import InvalidInputError
from models.files.glossary import load_glossary
from models.names.glossary_entries import GlossaryEntries

LISTS = {"same": [["sofa", "divân"]], "different": [["007", "7"]], "noise": ["hit", "top deal"]}
TABLE = "left,right,kind\nsofa,divân,same\n007,7,different\nhit,,noise\n,top deal,noise\n"
ROWS = [
    dict(zip(("left", "right", "kind"), row.split(","), strict=True))
    for row in TABLE.split("\n")[1:-1]
]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(LISTS).encode(),
        json.dumps(LISTS | {"suggestions": {"same": []}, "dismissed": {}}).encode("utf-16"),
        gzip.compress(json.dumps(LISTS, indent=2).encode("utf-8-sig")),
        TABLE.encode(),
        TABLE.replace(",", ";").replace("kind", "Kind").replace("same", " SAME").encode(),
        json.dumps(ROWS).encode(),
        "\n".join(map(json.dumps, ROWS)).encode(),
    ],
)
def test_a_document_and_a_table_give_the_same_entries(tmp_path, content):
    (path := tmp_path / "words").write_bytes(content)
    assert load_glossary(path).entries == load_glossary(LISTS).entries == GlossaryEntries.of(LISTS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("left,right\na,b\n", "no column `kind`"),
        ("left,right,kind\na,b,same\nc,d,alike\n", "row 3, column 'kind': 'alike' is no kind"),
        ("left,right,kind\na,,same\n", "row 2, column 'right': A phrase is blank"),
        ("left,right,kind\na,b,same\nb,a,different\n", '"b" and "a" are different'),
        ('{"same": [["a", "b"], ["c"]]}', r"same\[1\] is not as expected"),
        ('{"synonyms": []}', "synonyms is not as expected"),
        ('{"noise": ["a"], "noise": ["b"]}', "given twice"),
        ('{"noise": ["a"', "not valid JSON"),
    ],
)
def test_a_fault_is_named_with_its_file_and_place(tmp_path, content, message):
    (path := tmp_path / "words").write_text(content)
    with pytest.raises(InvalidInputError, match=f"^words.*{message}"):
        load_glossary(path)
