"""Tokens, spans, CoNLL files and trees."""

import gzip
import re
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import InvalidInputError
from models.files.options import ReadOptions
from models.tagger.conll import holds_tags, read_conll
from models.tagger.network import Decoder
from models.tagger.tasks import Sentence, allowed_transitions, find_spans, hold_out_sentences
from models.tagger.tokens import sentence_slices, token_texts, treebank_tokenise
from training.tagger.tree_chunks import chunk_tree

SHOP = "Zorblax\tB-BRAND\ncafé\tO\n#1\tO\n\nsky\tB-COLOUR\nblue\tI-COLOUR\n"
SHOP_TAGS = [
    ("entities", Sentence(("Zorblax", "café", "#1"), ("B-BRAND", "O", "O"))),
    ("entities", Sentence(("sky", "blue"), ("B-COLOUR", "I-COLOUR"))),
]


@pytest.fixture
def read(tmp_path):
    def read_text(text, on_problem=None, **columns):
        path = tmp_path / "tags.conll"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return list(read_conll(path, ReadOptions(columns), on_problem))

    return read_text


@pytest.mark.parametrize(
    "tokens",
    [
        "I| do|n't| know| O'Neil|'s| well|-|known| shop|...",
        "Mr.| Li| can|not| pay| $|1,299.99| in| the| U.S.| at| 12:30|!",
        "SM-G930F| 1.7l| (|AT&T|)| a.b@c.org| http://x.org/a?b=1|.",
        "苹|果| हिन्दी| cafe\u0301| wo|n’t",
        "မြန်မာ| ខ្មែរ| می\u200cخواهم| note\xadbook| Rene\u0301|'s",
        "❤\ufe0f|👨\u200d👩\u200d👧|👍🏽|ok| 🇪🇸|🇫🇷| 1\ufe0f\u20e3",
    ],
)
def test_text_is_cut_as_the_treebank_is(tokens):
    assert token_texts(tokens.replace("|", "")) == [each.strip() for each in tokens.split("|")]


@given(st.text("aN't.-1@:/ \n_&é苹😀\u200b\u200d\u0301\ufeff"))
def test_tokens_cover_the_text_at_their_offsets(text):
    tokens = list(treebank_tokenise(text))
    assert all(text[start:end] == token for token, start, end in tokens)
    assert "".join(token.text for token in tokens) == re.sub(r"[\s\u200b\ufeff]", "", text)


def test_sentences_end_at_stops_paragraphs_and_a_limit():
    text = "Dr. Li left. She ran e.g. home\n\n" + "on " * 201
    sizes = [
        part.stop - part.start for part in sentence_slices(text, list(treebank_tokenise(text)))
    ]
    assert sizes == [4, 4, 200, 1]


def test_a_sentence_takes_its_quotation_marks_along():
    text = 'He said "Go." She went. “Why?” he asked. (So be it.) Fine'
    tokens = list(treebank_tokenise(text))
    starts = [tokens[part.start].start for part in sentence_slices(text, tokens)]
    assert starts == [text.index(start) for start in ("He", "She", "“Why", "(So", "Fine")]


@pytest.mark.parametrize(
    "tags", ["B-X I-X B-X O B-Y", "I-X I-X B-X O I-Y", "B-X E-X S-X O S-Y", "B-X L-X U-X O Y"]
)
def test_every_scheme_gives_the_same_spans(tags):
    assert find_spans(tags.split()) == [("X", 0, 2), ("X", 2, 3), ("Y", 4, 5)]


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_finds_the_best_of_all_well_formed_paths(seed):
    tags, random = ["B-X", "B-Y", "I-X", "I-Y", "O"], np.random.default_rng(seed)
    scores, moves = random.normal(size=(4, 5)), random.normal(size=(5, 5))

    def total(path):
        names = ["O", *(tags[n] for n in path)]
        if any(b[0] == "I" and a[1:] != b[1:] for a, b in pairwise(names)):
            return -np.inf
        return scores[range(4), path].sum() + moves[path[:-1], path[1:]].sum()

    best = max(product(range(5), repeat=4), key=total)
    assert Decoder(moves, allowed_transitions(tags)).best_path(scores) == list(best)


@pytest.mark.parametrize(
    "saved",
    [
        SHOP.encode("utf-8-sig"),
        SHOP.encode("utf-16"),
        gzip.compress(SHOP.encode()),
        SHOP.replace("\n", " \t\r\n"),
        SHOP.replace("\t", "  "),
        f"Token\tTag\n# by Ann\n-DOCSTART-\tO\n\n{SHOP}\n\n",
        SHOP.replace("B-", "").replace("I-", ""),
        "token,tag\n" + SHOP.replace("\t", ",").replace("\n\n", "\n,\n"),
        re.sub(r"\S+", r'"\g<0>"', SHOP),
        re.sub(r"\S+", r'"\g<0>"', f"Token\tTag\n{SHOP}").replace("\t", ";"),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(read, saved):
    assert read(saved) == SHOP_TAGS


def test_a_short_file_in_a_code_page_is_read(read):
    assert read(SHOP.encode("cp1252")) == SHOP_TAGS


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ('"27"""\tB-SIZE\n"\tO\n""""\tO\n', ('27"', '"', '"')),
        ('"1,5",B-SIZE\n",",O\n', ("1,5", ",")),
        ('"\t"\tPUNCT\n', ('"',)),
        ("Word\tB-LABEL\nfile\tO\n", ("Word", "file")),
    ],
)
def test_tokens_that_look_like_syntax_are_kept(read, text, tokens):
    assert [sentence.tokens for _, sentence in read(text)] == [tokens]


@pytest.mark.parametrize(
    ("text", "tasks"),
    [
        ("Go\tVERB\tVB\t0\troot", {"pos": ("VERB",)}),
        ("EU NNP I-NP I-ORG", {"chunks": ("B-NP",), "entities": ("B-ORG",)}),
        ("# NN", {"tags": ("NN",)}),
        ("Go\t1\tB-V", {"roles": ("B-V",)}),
        (
            "# text = Go\n1-2\tGo's" + "\t_" * 8 + "\n1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_",
            {"pos": ("VERB",)},
        ),
    ],
)
def test_columns_are_told_by_their_values(read, text, tasks):
    assert {task: sentence.tags for task, sentence in read(text)} == tasks


def test_columns_can_be_named(read):
    text = "B-BRAND\tZorblax\tO\nO\tred\tB-COLOUR\n"
    assert read(text, token="2", brand="1", colour="3") == [
        ("brand", Sentence(("Zorblax", "red"), ("B-BRAND", "O"))),
        ("colour", Sentence(("Zorblax", "red"), ("O", "B-COLOUR"))),
    ]


@pytest.mark.parametrize(
    ("text", "columns", "fault"),
    [
        (f"{SHOP}lamp\n", {}, "Line 7: Most lines have 2 columns, and this has 1"),
        (f"{SHOP}\tO\n", {}, "Line 7: Column 1 is empty"),
        (f"{SHOP}red\tX-COLOUR\n", {}, "Line 7: 'X-COLOUR' is no tag"),
        ("Vexo\tB-BRAND\nsteel\t0\nkettle\t0\n", {}, "Line 2: '0' is no tag"),
        ("steel\tO\nVexo\tb_brand\n", {}, "Line 2: 'b_brand' is no tag"),
        ("B-BRAND\tVexo\nO\tkettle\n", {}, "Column 1 holds tags"),
        (f"{SHOP}a\0\tO\n", {}, "Line 7 is not utf-8 text"),
        ("Go\t1\tB-V\n\nWe\t1\tB-ARG0\ngo\t1\tB-V\n", {}, "Line 3: The sentence marks 2"),
        ("a\tDET\n" * 2001, {}, "Line 1: The sentence has over 2,000 tokens"),
        ("\n\n", {}, "It is empty"),
        ("just\nwords\n", {}, "no column of tags"),
        ("Zorblax\tB-BRAND\tB-MAKER\n", {}, "Columns 2 and 3 both look like entities"),
        (SHOP, {"brand": "3"}, "There is no column '3'"),
        (SHOP, {"../up": "2"}, "cannot name a task"),
        (SHOP, {"roles": "2"}, "Roles need a column"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_file_is_refused_with_its_place(read, text, columns, fault):
    with pytest.raises(InvalidInputError, match=f"^tags.conll: .*{fault}"):
        read(text, **columns)


def test_a_bad_line_can_cost_only_its_sentence(read):
    problems = []
    assert read(f"red\tO\nlamp\n\n{SHOP}", problems.append) == SHOP_TAGS
    assert [problem.row for problem in problems] == [2]


@pytest.mark.parametrize(
    ("text", "is_tags"),
    [(SHOP, True), ("one\tuno\n\ntwo\tdos\n", False), ("Red kettle\n\nBlack desk lamp\n", False)],
)
def test_tags_are_recognised_under_any_name(tmp_path, text, is_tags):
    (path := tmp_path / "data.txt").write_text(text, encoding="utf-8")
    assert holds_tags(path) == is_tags


def test_a_sentence_is_held_out_from_every_task_or_none():
    sentences = [Sentence((f"word{n}",), ("X",)) for n in range(200)]
    kept, held = hold_out_sentences(
        {"a": sentences, "b": sentences[::-1], "few": sentences[:9]}, "gate", 5
    )
    assert set(held["a"]) == set(held["b"]) == set(sentences) - set(kept["a"])
    assert 10 < len(held["a"]) < 30 and "few" not in held and len(kept["few"]) == 9


def test_a_tree_gives_its_chunks():
    tokens, tags, *_ = chunk_tree(
        "(ROOT (S (NP-SBJ (DT The) (ADJP (RB very) (JJ old)) (NN shop)) (VP (MD may) "
        "(ADVP (RB now)) (VP (VB want) (S (VP (TO to) (VP (VB sell) (NP (NP (NNS lamps)) "
        "(PP (IN of) (NP (NN tin) (CC and) (NN glass)))) (, ,) "
        "(S (VP (VBG closing) (PRT (RP down))))))))) (. .)))"
    )
    assert [f"{label} {' '.join(tokens[a:b])}" for label, a, b in find_spans(tags)] == [
        "NP The very old shop",
        "VP may now want to sell",
        "NP lamps",
        "PP of",
        "NP tin and glass",
        "VP closing",
        "PRT down",
    ]
