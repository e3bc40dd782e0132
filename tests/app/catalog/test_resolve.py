from concurrent.futures import ThreadPoolExecutor

import pytest

from app.catalog import clustering, intake
from app.catalog.intake import Intake
from tests.app.catalog.shop import Shop


def outcomes(results):
    return {each["id"]: each["outcome"] for each in results}


@pytest.fixture
def meanwhile(monkeypatch):
    """Runs an action once, after an intake has scored its offers and before it takes the lock."""

    def arrange(action):
        prepare = Intake.prepare

        def prepare_and_act(*arguments):
            prepare(*arguments)
            monkeypatch.setattr(Intake, "prepare", prepare)
            action()

        monkeypatch.setattr(Intake, "prepare", prepare_and_act)

    return arrange


@pytest.mark.both_databases
def test_an_offer_is_attached_created_or_held(phones):
    attached, created, held = phones.resolve(
        blk="Apple iPhone Five Blk", pen="Bic pen", vague="Apple iPhone 5"
    )
    clusters = phones.products("cluster")
    assert (attached["outcome"], attached["cluster"]) == ("attached", clusters["black"])
    assert attached["candidates"][0]["id"] == "black"
    assert attached["score"] == attached["candidates"][0]["score"] > 0.8
    assert (created["outcome"], created["cluster"]) == ("created", clusters["pen"])
    assert (held["outcome"], held["cluster"]) == ("held", clusters["vague"])
    assert {each["cluster"] for each in held["candidates"]} == {
        clusters["black"],
        clusters["white"],
    }
    assert phones.groups() == [["black", "blk"], ["pen"], ["tv"], ["vague"], ["white"]]


def test_an_empty_catalogue_is_created_and_a_batch_meets_itself(shop):
    results = shop.resolve(z="Bic Cristal pen blue", a="BIC Cristal Pen Blue", tv="Sony Bravia TV")
    assert outcomes(results) == {"z": "created", "a": "attached", "tv": "created"}
    assert [each["id"] for each in results] == ["z", "a", "tv"]
    assert shop.groups() == [["a", "z"], ["tv"]]


@pytest.mark.both_databases
def test_a_repeat_gives_the_same_answer_and_changes_nothing(phones):
    offers = {"blk": "Apple iPhone Five Blk", "pen": "Bic pen", "vague": "Apple iPhone 5"}
    first = phones.resolve(**offers)
    before = phones.call("GET")["revision"], phones.call("GET", "/clusters")
    assert phones.resolve(**offers) == first
    assert (phones.call("GET")["revision"], phones.call("GET", "/clusters")) == before


@pytest.mark.both_databases
def test_a_dry_run_foretells_and_stores_nothing(phones):
    phones.dedupe()
    offers = [{"id": "blk", "name": "Apple iPhone Five Blk"}, {"id": "pen", "name": "Bic pen"}]
    before = phones.call("GET"), phones.call("GET", "/clusters")
    attached, created = phones.resolve(*offers, dry_run=True)
    assert (phones.call("GET"), phones.call("GET", "/clusters")) == before
    assert phones.found("Bic pen", k=1) != ["pen"]
    really_attached, really_created = phones.resolve(*offers)
    assert (attached, created) == (really_attached, really_created | {"cluster": None})


@pytest.mark.parametrize("write", ["resolve", "put", "import"])
def test_no_write_attaches_what_a_search_sends_to_review(phones, write):
    phones.dedupe()
    for id in ("first", "second"):
        name = "Apple iPhone 5"
        assert id == "second" or phones.search(name)["decision"] == "review"
        if write == "import":
            phones.upload("import", f"id,name\n{id},{name}\n")
        else:
            getattr(phones, write)(**{id: name})
    expected = [["black"], ["first", "second"], ["tv"], ["white"]]
    assert phones.groups() == expected
    assert outcomes(phones.resolve(first="Apple iPhone 5")) == {"first": "held"}
    assert phones.dedupe()["result"]["changed"] == 0


def test_a_new_price_keeps_the_cluster_and_is_in_the_change_feed(phones):
    offer = {"id": "blk", "name": "Apple iPhone Five Blk", "price": 100}
    [first] = phones.resolve(offer)
    for send in (phones.resolve, phones.put):
        revision = phones.call("GET", "/clusters")["revision"]
        offer["price"] += 1
        send(offer)
        assert phones.clusters(changed_since=revision) == {first["cluster"]: {"black", "blk"}}
    revision = phones.call("GET", "/clusters")["revision"]
    phones.upload("import", "id,name,price\nblk,Apple iPhone Five Blk,90\n")
    assert list(phones.clusters(changed_since=revision)) == [first["cluster"]]


def test_an_offer_that_becomes_another_item_moves(phones):
    phones.resolve(offer="Apple iPhone Five Blk")
    [moved] = phones.resolve(offer="Apple iPhone 5 Wht")
    assert (moved["outcome"], moved["candidates"][0]["id"]) == ("attached", "white")
    assert phones.groups() == [["black"], ["offer", "white"], ["tv"]]


def test_a_call_may_ask_for_its_own_precision(shop):
    def outcome(**options):
        body = {"products": [{"id": "new", "name": "Bosch kettle"}], "dry_run": True, **options}
        return shop.call("POST", "/resolve", body)["results"][0]["outcome"]

    shop.resolve(old="Bosch kettle TWK70")
    assert (outcome(precision=0.5), outcome(precision=0.999)) == ("attached", "held")
    shop.dedupe(precision=0.5)
    assert (outcome(), outcome(precision=0.999)) == ("attached", "held")


def test_barcodes_tell_namesakes_apart(shop):
    one, other = "4006381333931", "5901234123457"
    first, second = shop.resolve(
        {"id": "a", "name": "Stabilo Boss highlighter", "gtins": [one]},
        {"id": "b", "name": "Stabilo Boss highlighter", "gtins": [other]},
    )
    assert first["cluster"] != second["cluster"]
    [third] = shop.resolve({"id": "c", "name": "Stabilo Boss highlighter", "gtins": [one]})
    assert (third["outcome"], third["cluster"]) == ("attached", first["cluster"])


@pytest.mark.both_databases
def test_callers_who_bring_one_product_to_several_processes_make_one_cluster(start_server):
    with ThreadPoolExecutor(8) as pool:
        shops = list(pool.map(lambda _: Shop(start_server("--no-worker").http), range(2)))
        for name in ("Bic Cristal pen", "Sony Bravia TV 46 inch", "Fenwold KT-110 kettle"):
            calls = [pool.submit(shops[n % 2].resolve, **{f"{name} {n}": name}) for n in range(8)]
            results = [each for call in calls for each in call.result()]
            assert len({each["cluster"] for each in results}) == 1
            assert sorted(outcomes(results).values()) == ["attached"] * 7 + ["created"]


@pytest.mark.both_databases
@pytest.mark.parametrize("most_changes", [intake.MAX_CHANGES, 1])
def test_what_is_written_while_an_offer_is_scored_counts(
    phones, meanwhile, monkeypatch, most_changes
):
    phones.dedupe()
    meanwhile(lambda: phones.resolve(biro="BIC Pen"))
    monkeypatch.setattr(intake, "MAX_CHANGES", most_changes)
    assert outcomes(phones.resolve(pen="Bic pen")) == {"pen": "attached"}
    meanwhile(lambda: phones.call("DELETE", "/products/tv"))
    assert outcomes(phones.resolve(telly="Sony Bravia TV 46in")) == {"telly": "created"}


def test_a_label_given_while_an_offer_is_scored_counts(phones, meanwhile):
    phones.dedupe()
    meanwhile(lambda: phones.label("Apple iPhone Five Blk", "black", match=False))
    assert outcomes(phones.resolve(blk="Apple iPhone Five Blk")) == {"blk": "created"}


def test_a_large_catalogue_with_no_clusters_gets_a_full_run(phones, monkeypatch):
    monkeypatch.setattr(clustering, "PRODUCTS_AT_ONCE", 1)
    [offer] = phones.resolve(blk="Apple iPhone Five Blk")
    assert phones.clusters() == {offer["cluster"]: {"black", "blk"}}
    phones.work()
    assert phones.clusters()[offer["cluster"]] == {"black", "blk"}
    assert phones.groups() == [["black", "blk"], ["tv"], ["white"]]


def test_a_refused_batch_stores_nothing(shop):
    shop.resolve({"id": "1", "name": "Bic pen", "source": "a"})
    good, taken = {"id": "2", "name": "Sony TV"}, {"id": "1", "name": "Kettle", "source": "b"}
    for products, status in [([good, taken], 409), ([good, good], 422), ([good] * 1001, 413)]:
        answer = shop.http.post(f"{shop.url}/resolve", json={"products": products})
        assert (answer.status_code, list(shop.products())) == (status, ["1"])
    body = {"products": [taken, {"id": "3"}, good], "on_error": "report"}
    answer = shop.call("POST", "/resolve", body)
    assert outcomes(answer["results"]) == {"2": "created"}
    assert [each["position"] for each in answer["failed"]] == [0, 1]
