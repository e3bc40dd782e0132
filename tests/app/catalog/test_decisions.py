from itertools import combinations, product
from random import Random

import pytest

from app.catalog import deduping

APART = [["black", "blk"], ["tv"], ["white"]]


@pytest.fixture
def deduped(phones):
    phones.put(blk="Apple iPhone Five Blk")
    phones.dedupe()
    return phones


def refusal(shop, path, body):
    answer = shop.http.post(shop.url + path, json=body)
    return answer.status_code, answer.json()["code"], answer.json()["detail"]


@pytest.mark.both_databases
def test_a_merge_takes_effect_at_once_and_is_recorded(deduped):
    before, revision = deduped.products("cluster"), deduped.call("GET", "/clusters")["revision"]
    older, younger = sorted([before["black"], before["white"]])
    answer = deduped.merge("white", "black", by="Ana", note="One page for both")
    assert (answer["cluster"]["id"], len(answer["cluster"]["products"])) == (older, 3)
    assert deduped.call("GET", f"/clusters/{younger}")["id"] == older
    assert deduped.clusters(changed_since=revision)[younger] == set()
    [decision] = deduped.call("GET", "/decisions")["decisions"]
    assert decision == answer["decision"]
    assert (decision["kind"], decision["by"]) == ("merge", "Ana")
    assert (decision["groups"], decision["clusters"]) == (APART[::2], [older, younger])

    deduped.undo(answer)
    assert deduped.products("cluster") == before
    assert deduped.call("GET", "/decisions")["decisions"] == []
    assert deduped.dedupe()["result"]["changed"] == 0


@pytest.mark.both_databases
def test_a_split_takes_effect_at_once_and_can_be_undone(deduped):
    before = deduped.products("cluster")
    answer = deduped.split("blk")
    rest, new = answer["clusters"]
    assert deduped.clusters()[before["black"]] == {"black"}
    assert (rest["id"], [each["id"] for each in new["products"]]) == (before["black"], ["blk"])
    deduped.undo(answer)
    assert deduped.products("cluster") == before
    assert deduped.call("GET", f"/clusters/{new['id']}")["id"] == before["black"]


@pytest.mark.parametrize(
    "event",
    [
        lambda shop: shop.dedupe(),
        lambda shop: shop.dedupe(fresh=True, precision=0.5),
        lambda shop: shop.put(tv="Television", white="White phone", blk="Apple iPhone 5 Black"),
        lambda shop: shop.upload("import", "id,name\ntv,Telly\nblk,Apple iPhone 5 Black\n"),
        lambda shop: (
            shop.call("POST", "/products/delete", {"ids": ["tv", "blk"]}),
            shop.resolve(tv="Sony TV", blk="Apple iPhone 5 Black"),
        ),
    ],
)
def test_decisions_outlive_runs_titles_imports_and_deletion(deduped, event):
    deduped.split("blk")
    deduped.merge("white", "tv")
    event(deduped)
    assert deduped.groups() == [["black"], ["blk"], ["tv", "white"]]
    assert deduped.dedupe()["result"]["changed"] == 0


def test_an_offer_joins_a_merged_cluster_and_leaves_with_its_own_side(deduped):
    merged = deduped.merge("white", "black")
    for offer in deduped.resolve(wht="Apple iPhone 5 Wht", bk="Apple iPhone 5 Blk"):
        assert (offer["outcome"], offer["cluster"]) == ("attached", merged["cluster"]["id"])
    assert deduped.dedupe()["result"]["changed"] == 0
    deduped.undo(merged)
    assert deduped.groups() == [["bk", "black", "blk"], ["tv"], ["white", "wht"]]


def test_an_offer_never_joins_what_was_split(deduped):
    deduped.split("blk")
    deduped.resolve(third="Apple iPhone 5 Black")
    deduped.dedupe()
    clusters = deduped.products("cluster")
    assert clusters["third"] == clusters["black"] != clusters["blk"]


def test_a_merge_overrules_one_per_source(shop):
    shop.put(*({"id": id, "name": "Bic pen", "source": "a"} for id in "12"))
    shop.dedupe(one_per_source=True)
    shop.merge("1", "2")
    assert shop.dedupe(one_per_source=True, fresh=True)["result"]["clusters"] == 1


@pytest.mark.both_databases
def test_a_contradiction_names_the_earlier_decision(deduped):
    split = deduped.split("blk", by="Ana")["decision"]
    status, code, detail = refusal(deduped, "/clusters/merge", {"clusters": split["clusters"]})
    assert (status, code) == (409, "contradicts_decision")
    assert detail.startswith(f"Decision {split['id']}, a split by 'Ana' on ")
    assert "says that 'black' and 'blk' are different items." in detail

    merged = deduped.merge("black", "blk", override=True)
    assert merged["overruled"] == [split["id"]]
    deduped.dedupe(fresh=True)
    assert deduped.groups() == APART
    path = f"/clusters/{merged['cluster']['id']}/split"
    detail = refusal(deduped, path, {"products": ["blk"]})[2]
    assert detail.startswith(f"Decision {merged['decision']['id']}, a merge on ")
    deduped.undo(merged)
    deduped.dedupe(fresh=True)
    assert deduped.groups() == [["black"], ["blk"], ["tv"], ["white"]]


def test_of_a_label_and_a_decision_the_later_holds(deduped):
    label = deduped.label("white", "tv", match=False)
    clusters = [deduped.products("cluster")[id] for id in ("white", "tv")]
    assert refusal(deduped, "/clusters/merge", {"clusters": clusters})[2].startswith(
        f"Label {label['id']} says"
    )
    deduped.merge("white", "tv", override=True)
    deduped.dedupe()
    assert ["tv", "white"] in deduped.groups()
    deduped.http.delete(f"/v1/feedback/{label['id']}").raise_for_status()
    deduped.label("white", "tv", match=False)
    deduped.dedupe()
    assert deduped.groups() == APART


def test_decisions_are_undone_in_any_order(deduped):
    before = deduped.products("cluster")
    first, second = deduped.merge("black", "white"), deduped.merge("black", "tv")
    deduped.undo(first)
    assert deduped.dedupe()["result"]["changed"] == 0
    assert deduped.groups() == [["black", "blk", "tv"], ["white"]]
    deduped.undo(second)
    assert deduped.products("cluster") == before

    split = deduped.split("blk")
    deduped.merge("blk", "tv")
    deduped.undo(split)
    assert deduped.groups() == [["black"], ["blk", "tv"], ["white"]]


@pytest.mark.parametrize(
    "repeat",
    [
        lambda shop: (shop.split("tv", override=True), shop.merge("white", "tv", override=True)),
        lambda shop: shop.label("white", "tv", match=True),
    ],
)
def test_undoing_a_merge_parts_nothing_that_was_joined_again_since(deduped, repeat):
    first = deduped.merge("white", "tv")
    repeat(deduped)
    deduped.undo(first)
    assert ["tv", "white"] in deduped.groups()
    assert deduped.dedupe()["result"]["changed"] == 0


def test_a_repeated_offer_is_told_where_a_split_has_put_it(phones):
    assert phones.resolve(blk="Apple iPhone Five Blk")[0]["outcome"] == "attached"
    _, new = phones.split("blk")["clusters"]
    [offer] = phones.resolve(blk="Apple iPhone Five Blk")
    assert (offer["outcome"], offer["cluster"]) == ("created", new["id"])


@pytest.mark.both_databases
@pytest.mark.parametrize("fresh", [False, True])
def test_a_decision_during_a_full_run_is_kept(deduped, monkeypatch, fresh):
    def cluster_while_deciding(*arguments, **options):
        deduped.split("blk")
        deduped.merge("white", "tv")
        return cluster_listings(*arguments, **options)

    cluster_listings = deduping.cluster_listings
    monkeypatch.setattr(deduping, "cluster_listings", cluster_while_deciding)
    deduped.dedupe(**{"ignore": ["colour"]} if fresh else {})
    assert deduped.groups() == [["black"], ["blk"], ["tv", "white"]]


def test_decisions_are_listed_by_product_and_cluster_and_go_with_the_catalogue(deduped):
    def listed(**params):
        return [
            each["id"] for each in deduped.call("GET", "/decisions", params=params)["decisions"]
        ]

    split, merge = (
        d["decision"]["id"] for d in (deduped.split("blk"), deduped.merge("white", "tv"))
    )
    assert listed() == [merge, split]
    assert listed(cursor=deduped.call("GET", "/decisions?limit=1")["next"]) == [split]
    assert listed(product="blk") == [split]
    assert listed(cluster=deduped.products("cluster")["tv"]) == [merge]
    deduped.call("DELETE")
    deduped.put(blk="Bic pen")
    assert listed() == []


def test_decisions_teach_the_catalogue(deduped):
    before = deduped.finish(deduped.call("POST", "/learn"))["result"]["known_pairs"]
    deduped.split("blk")
    assert deduped.finish(deduped.call("POST", "/learn"))["result"]["known_pairs"] > before


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_the_latest_decision_on_each_pair_holds(deduped, seed):
    random, made = Random(seed), []
    names = ["Apple iPhone 5 Blk", "Apple iPhone 5 Wht", "Apple iPhone 5", "Sony Bravia TV 46in"]
    for step in range(14):
        groups = deduped.groups()
        large = [group for group in groups if group[1:]]
        action = random.choice(["merge", "merge", "split", "split", "undo", "resolve", "dedupe"])
        if action == "merge" and groups[1:]:
            made.append(deduped.merge(*(own[0] for own in random.sample(groups, 2)), override=True))
        elif action == "split" and large:
            made.append(deduped.split(random.choice(random.choice(large)), override=True))
        elif action == "undo" and made:
            deduped.undo(made.pop())
        elif action == "resolve":
            deduped.resolve(**{f"new{step}": random.choice(names)})
        else:
            deduped.dedupe()
        clusters, said = deduped.products("cluster"), {}
        for decision in deduped.call("GET", "/decisions")["decisions"]:
            for pair in (p for two in combinations(decision["groups"], 2) for p in product(*two)):
                said.setdefault(frozenset(pair), decision["kind"] == "merge")
        assert all(clusters.values())
        assert {pair: len({*map(clusters.get, pair)}) == 1 for pair in said} == said, action


def test_bad_decisions_get_clear_errors(deduped):
    ids = deduped.products("cluster")
    black, split = ids["black"], f"/clusters/{ids['black']}/split"
    deduped.merge("white", "tv")
    for path, body, expected in [
        ("/clusters/merge", {"clusters": [black]}, (422, "nothing_to_merge")),
        ("/clusters/merge", {"clusters": [black, black]}, (422, "nothing_to_merge")),
        ("/clusters/merge", {"clusters": [black, 10**30]}, (404, "unknown_cluster")),
        ("/clusters/merge", {"clusters": [ids["white"], ids["tv"]]}, (409, "already_merged")),
        ("/clusters/99/split", {"products": ["blk"]}, (404, "unknown_cluster")),
        (split, {"products": ["black", "blk"]}, (422, "nothing_to_split")),
        (split, {"products": []}, (422, "invalid_input")),
        (split, {"products": ["absent"]}, (404, "unknown_product")),
        (split, {"products": ["tv"]}, (409, "not_in_cluster")),
    ]:
        assert refusal(deduped, path, body)[:2] == expected
    assert deduped.http.delete(f"{deduped.url}/decisions/999").json()["code"] == "unknown_decision"
    assert len(deduped.call("GET", "/decisions")["decisions"]) == 1
