import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import InvalidInputError, TooLargeError
from models.names.glossary import MAX_SYNONYMS, Glossary
from models.names.glossary_entries import MAX_ENTRIES, GlossaryEntries
from models.product import Product


def glossary(**lists):
    return Glossary.checked(GlossaryEntries.of(lists))


def read(name, **lists):
    return glossary(**lists).rewrite(Product(name)).name


@pytest.mark.parametrize(
    ("entry", "left", "right"),
    [
        (["Žbirka", "collection"], "ZBIRKA Oslo", "Collection Oslo"),
        (["flat pack", "self-assembly kit"], "Desk, Flat-Pack", "Desk, self assembly KIT"),
        (["flat pack", "kit"], "Desk flatpack", "Desk kit"),
        (["καφές", "ρόφημα"], "ΚΑΦΕΣ 200", "ροφημα 200"),
        (["тушёнка", "консервы"], "Тушенка Барс", "КОНСЕРВЫ Барс"),
        (["手機殼", "保护套"], "小米手机壳透明", "小米保護套透明"),
        (["イヤホン", "ヘッドセット"], "ワイヤレスイヤホン", "ワイヤレスヘッドセット"),
        (["กาแฟ", "คอฟฟี่"], "ผงกาแฟเย็น", "ผงคอฟฟี่เย็น"),
        (["שׁוֹקוֹ", "קקאו"], "משקה שוקו", "משקה קקאו"),
        (["चाय", "टी"], "मसाला चाय", "मसाला टी"),
        (["boce", "pcs"], "Jana 6boce", "Jana 6 pcs"),
        (["0,75 l", "butelja"], "Malvazija 0.75L", "Malvazija butelja"),
        (["PS5", "PlayStation 5"], "Sony PS-5", "Sony playstation5"),
    ],
)
def test_synonyms_are_read_alike_in_any_script_and_however_typed(entry, left, right):
    assert read(left, same=[entry]) == read(right, same=[entry])


@pytest.mark.parametrize(
    ("noise", "name"),
    [
        ("new", "Newton cradle"),
        ("xm", "Sony WH-1000XM5"),
        ("wh", "Sony WH-1000XM5"),
        ("5", "Cola 1.5 l"),
        ("men", "Men's shirt"),
        ("ミニ", "アルミニウム"),
        ("best seller", "Best Seller!"),
    ],
)
def test_no_word_number_or_code_is_cut_and_no_name_is_emptied(noise, name):
    assert read(name, noise=[noise]) == name


def test_every_field_that_names_the_item_is_rewritten():
    product = Product("Hit Zorb", "Zorb", "ZORB", ("4006381333931",), (("line", "zorb"),), 2.0)
    assert glossary(same=[["zorb", "quenby"]], noise=["hit"]).rewrite(product) == Product(
        "quenby", "quenby", "quenby", product.gtins, (("line", "quenby"),), 2.0
    )


def test_the_longest_phrase_wins_and_synonyms_apply_inside_other_entries():
    assert read("New Balance new", same=[["new balance", "nbal"]], noise=["new"]) == "new balance"
    same = [["telly", "goggle box"], ["smart telly", "netvision"]]
    names = ("Smart Telly", "smart goggle box", "Netvision")
    assert len({read(name, same=same) for name in names}) == 1


def test_the_phrase_that_the_lexicon_reads_is_kept_unless_it_abbreviates_the_other():
    assert read("Obsidiana", same=[["obsidiana", "black"]]) == "black"
    assert read("BK black", same=[["bk", "burger kingdom"]]) == "burger kingdom black"


@pytest.mark.parametrize(
    ("left", "right", "found"),
    [
        ("Lamp MATT", "Lamp gloss", [("Matt", "Gloss")]),
        ("Lamp shiny", "Lamp matt", [("Gloss", "Matt")]),
        ("Lamp matt", "Lamp", []),
        ("Lamp matt and gloss", "Lamp gloss", []),
        ("Fone Zed", "Fone Zed Max", [("zed", "zed max")]),
        ("Fone Zed Max", "Fone zed-max", []),
        ("Fone S24+", "Fone S24", [("S24+", "S24")]),
    ],
)
def test_phrases_differ_when_each_side_has_only_its_own(left, right, found):
    different = [["Matt", "Gloss"], ["zed", "zed max"], ["S24", "S24+"]]
    own = glossary(different=different, same=[["gloss", "shiny"]])
    assert own.differences(Product(left), Product(right)) == found
    assert pickle.loads(pickle.dumps(own)).differences(Product(left), Product(right)) == found


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"same": [["a", "b"]], "different": [["B", "A"]]}, '"B" and "A" .* "b" = "a"'),
        ({"same": [["a", "b"], ["c", "b"]], "different": [["a", "c"]]}, '"a" = "b" = "c"'),
        ({"different": [["Café", "cafe"]]}, "they are one phrase"),
        ({"same": [["a", "b"]], "noise": ["b"], "different": [["a", "c"]]}, "`noise` has"),
        ({"same": [["a", "b"]], "different": [["x a", "x b"]]}, "make their words the same"),
        ({"same": [["a", "b"], ["c", " "]]}, r'same\[1\] \("c", " "\): A phrase is blank'),
        ({"noise": ["?!"]}, r"noise\[0\] .* only punctuation"),
        ({"different": [["a", "b" * 101]]}, r"different\[0\] .* 101 characters"),
    ],
)
def test_a_bad_entry_is_named(lists, message):
    with pytest.raises(InvalidInputError, match=message):
        glossary(**lists)


def test_too_many_entries_or_synonyms_are_refused():
    with pytest.raises(TooLargeError, match="10,001 entries"):
        glossary(noise=["a"] * (MAX_ENTRIES + 1))
    with pytest.raises(TooLargeError, match='51 phrases the same as "hub"'):
        glossary(same=[["hub", f"word{number}"] for number in range(MAX_SYNONYMS)])


def test_only_suggestions_that_are_new_and_safe_are_admissible():
    own = glossary(same=[["aa", "bb"], ["bb", "cc"]], different=[["cc", "dd"]], noise=["ee"])
    same = (("AA", "cc"), ("aa", "dd"), ("ee", "ff"), ("aa", "gg"))
    suggested = GlossaryEntries(same=same, noise=("aa", "dd", "ee", "hh"))
    assert own.admissible(suggested) == GlossaryEntries(same=(("aa", "gg"),), noise=("hh",))


WORDS = st.sampled_from(["zorb", "Quen", "vélt", "диван", "沙发", "black", "grey", "1 l", "x9"])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=5), st.text(max_size=20))
def test_each_entry_holds_whatever_the_others_and_their_order(same, text):
    forwards, backwards = glossary(same=same), glossary(same=[pair[::-1] for pair in same[::-1]])
    for a, b in same:
        assert forwards.rewrite(Product(f"Lamp {a}")) == backwards.rewrite(Product(f"Lamp {b}"))
    assert all(each.name.strip() for each in forwards.wordings(Product(f"{text} {same[0][0]} a")))
