"""Both clients, against a real service with small limits, a key and a path prefix."""

import asyncio
import inspect
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

import samesku
from samesku import _http
from tests.support.databases import unique_name

PHONES = ["iPhone 5 Black", "iPhone 5 White", "Pixel 7 128GB", "Pixel 7 256GB", "Galaxy S8 64GB"]
PRODUCTS = [{"id": at, "name": name, "price": 100 + at} for at, name in enumerate(PHONES)]


@pytest.fixture
def client(service):
    with samesku.Client(*service) as opened:
        yield opened


@pytest.fixture
def phones(client):
    client.put_products(name := f"phones {unique_name()}?", PRODUCTS)
    return name


def test_both_clients_have_the_same_methods_with_the_same_signatures():
    def methods(client):
        names = [name for name in dir(client) if not name.startswith("_")]
        return {name: inspect.signature(getattr(client, name)) for name in names}

    assert methods(samesku.Client) == methods(samesku.AsyncClient)


def test_pairs_are_sent_in_batches_that_the_service_takes(client):
    verdicts = client.match_many(("i Phone 5 Bk", name) for name in PHONES)
    assert [each.match for each in verdicts] == [True, False, False, False, False]
    assert verdicts[1] == client.match("i Phone 5 Bk", PHONES[1])
    assert verdicts[1].conflicts[0].kind == "colour"
    with pytest.raises(samesku.InvalidInputError, match=r"pairs\[5\].right") as raised:
        client.match_many(("Mug", name) for name in [*PHONES, ""])
    assert (raised.value.position, raised.value.code, raised.value.status) == (5, "blank", 422)


def test_a_pair_is_never_taken_for_its_keys_or_its_letters(client):
    frame = pd.DataFrame({"left": PHONES[:2], "right": "i Phone 5 Bk"})
    for pairs in (frame.to_dict("records"), frame.to_numpy(), (r for _, r in frame.iterrows())):
        assert [each.match for each in client.match_many(pairs)] == [True, False]
    for pairs in (frame, ["TV", "PC"], [{"ours": "Mug", "theirs": "Mug"}], [("a", "b", "c")]):
        with pytest.raises(TypeError, match=r"Give a list|A pair is"):
            client.match_many(pairs)


def test_a_missing_value_is_sent_as_null_wherever_it_is(client, phones):
    with pytest.raises(samesku.InvalidInputError, match=r"names\[1\]"):
        client.extract(pd.Series(["Mug", None]))
    sizes = {"sizes": np.array([1, np.nan])}
    client.put_products(
        phones, [{"id": 7, "name": "Mug", "price": np.float32("nan"), "metadata": sizes}]
    )
    stored = client.get_product(phones, 7)
    assert (stored.price, stored.metadata) == (None, {"sizes": [1, None]})


def test_a_number_names_the_product_that_was_stored_under_it(client, phones):
    assert client.get_product(phones, np.float64(1)).id == "1"
    label = client.give_feedback(np.int64(0), {"id": 1.0}, match=False, catalog=phones)
    assert (label.left.id, label.right.id) == ("0", "1")


def test_a_misspelt_filter_is_refused_and_not_ignored(client, phones):
    with pytest.raises(TypeError, match="minsize"):
        next(client.clusters(phones, minsize=2))
    with pytest.raises(TypeError, match="outliers"):
        next(client.prices(phones, "acme", outliers=True))


def test_a_job_on_the_wrong_thing_gets_a_clear_error(client, phones, tmp_path):
    for table, words in [([], "no rows"), (tmp_path / "none.csv", "Cannot open the file")]:
        with pytest.raises(samesku.InvalidInputError, match=words):
            client.link(phones, table)
    with pytest.raises(samesku.InvalidInputError, match="no link job"):
        client.links(client.dedupe(phones))


def test_fields_are_extracted_in_batches(client):
    assert [each.colour for each in client.extract(PHONES)] == ["Black", "White", None, None, None]


def test_products_are_written_listed_searched_and_deleted(client, phones, monkeypatch):
    monkeypatch.setattr(_http, "PAGE_SIZE", 2)
    odd = [{"id": id, "name": f"Mug {id}", "brand": float("nan")} for id in ("..", "a/b?c#%")]
    written = client.put_products(phones, [*PRODUCTS, *odd, {"id": "x"}], on_error="report")
    assert (written.added, written.unchanged, written.failed[0].position) == (2, 5, 7)
    assert [client.get_product(phones, each["id"]).name for each in odd] == [
        "Mug ..",
        "Mug a/b?c#%",
    ]
    assert len({each.id for each in client.products(phones)}) == 7
    searches = client.search_many(phones, PHONES, k=1)
    assert [each.best for each in searches] == ["0", "1", "2", "3", "4"]
    assert client.search(phones, "i Phone 5 Bk").results[0].price == 100
    deleted = client.delete_products(phones, [0, 1, 2, 9])
    assert (deleted.deleted, deleted.missing) == (3, ["9"])
    assert client.get_catalog(phones).products == 4
    assert client.put_catalog(phones, ignore=["colour"]) in list(client.catalogs())
    client.delete_catalog(phones)
    with pytest.raises(samesku.NotFoundError):
        client.get_catalog(phones)


def test_a_slip_cannot_delete_something_else(client, phones):
    with pytest.raises(ValueError, match="slash"):
        client.delete_catalog(f"{phones}/products/1")
    with pytest.raises(TypeError, match="Give a list"):
        client.delete_products(phones, "12")
    assert client.get_catalog(phones).products == 5


def test_a_frame_is_imported_once_for_one_key_and_undone(client, phones):
    frame = pd.DataFrame({"Nr": [7.0, 8.0], "name": ["Mug", "Cup"], "price": [1.299, None]})
    options = {"columns": {"id": "Nr"}, "source": "acme", "idempotency_key": unique_name()}
    job = client.import_table(phones, frame, **options)
    assert (job.state, job.result["added"]) == ("succeeded", 2)
    assert client.import_table(phones, frame, **options).id == job.id
    stored = [(each.id, each.price) for each in client.products(phones, source="acme")]
    assert stored == [("7", 1.299), ("8", None)]
    client.undo_import(phones, next(client.imports(phones)))
    assert next(client.imports(phones)).undone_at <= datetime.now(UTC)


def test_a_link_is_read_as_rows_or_downloaded(client, phones, tmp_path):
    (offers := tmp_path / "offers.csv").write_text("id;name\n007;-Pixel 7 128 GB\n008;Hose\n")
    file = samesku.File(offers, delimiter=";")
    job = client.link(phones, file, ignore=["colour"], thresholds={"match": 0.5}, wait=False)
    found, missing = client.links(client.wait(job))
    assert (found.id, found.name, found.match_id) == ("007", "-Pixel 7 128 GB", "2")
    assert found.score > 0.5 and (missing.decision, missing.score) == ("no_match", None)
    assert client.report(job)["decisions"]["match"] == 1
    assert client.download(job, tmp_path / "links.csv").read_text().startswith("id,name,match_id")
    with pytest.raises(samesku.NotFoundError):
        client.download("0" * 32, offers)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["links.csv", "offers.csv"]
    assert offers.read_text().startswith("id;name")


def test_a_failed_job_raises_its_error(client, phones):
    with pytest.raises(samesku.JobError, match="row 2, column 'name'") as raised:
        client.import_table(phones, [{"id": 8, "name": "Mug"}, {"id": 9, "name": None}])
    assert raised.value.code == "invalid_row"
    with pytest.raises(samesku.ConflictError):
        client.cancel(next(client.jobs(state="failed", subject=f"catalog:{phones}")))


def test_feedback_joins_a_cluster(client, phones):
    assert client.give_feedback("0", "4", match=True, catalog=phones, by="ana").left.id == "0"
    label = client.give_feedback("0", "4", match=False, catalog=phones, by="ben")
    assert (label.match, label.by, label.disputed) == (True, "ana", True)
    client.dedupe(phones)
    [cluster] = client.clusters(phones, min_size=2, changed_since=datetime(2020, 1, 1, tzinfo=UTC))
    assert {each.id for each in cluster.products} == {"0", "4"}
    assert all(pair.left.id != pair.right.id for pair in client.review(phones))


def test_offers_are_resolved_in_batches_and_again_with_no_change(client, phones):
    offers = [{"id": "a", "name": "i Phone 5 Bk"}, {"id": "b", "name": "Garden hose 20 m"}]
    offers += [{"id": "c"}, {"id": "d", "name": "Garden Hose 20m", "price": "on request"}]
    resolved = client.resolve(phones, offers, on_error="report")
    phone, hose, same_hose = resolved.results
    assert [each.outcome for each in resolved.results] == ["attached", "created", "attached"]
    assert (phone.candidates[0].id, same_hose.cluster) == ("0", hose.cluster)
    assert (resolved.failed[0].position, resolved.warnings[0].position) == (2, 3)
    assert client.resolve(phones, offers, on_error="report") == resolved
    [tried] = client.resolve(phones, [{"id": "e", "name": "Desk lamp"}], dry_run=True).results
    assert (tried.outcome, tried.cluster) == ("created", None)
    assert client.resolve(phones, []).results == []


def test_clusters_are_merged_and_split_and_a_decision_is_undone(client, phones):
    black, white = (each.cluster for each in client.resolve(phones, PRODUCTS[:2]).results)
    merged = client.merge(phones, pd.Series([white, black]).to_numpy(), by="ana")
    assert (merged.cluster.id, merged.decision.by) == (black, "ana")
    with pytest.raises(samesku.ConflictError):
        client.split(phones, black, [1])
    split = client.split(phones, black, [1], override=True)
    assert [[each.id for each in own.products] for own in split.clusters] == [["0"], ["1"]]
    assert split.overruled == [merged.decision.id]
    client.undo_decision(phones, split.decision.id)
    assert list(client.decisions(phones, product="1")) == [merged.decision]
    assert client.get_product(phones, 1).cluster == black


def test_a_cluster_has_a_record_and_prices_that_follow_the_glossary(client):
    names = {"own": "Acme Zorbel 300 ml", "rival": "Acme Quantic 300 ml"}
    products = [
        {"id": source, "name": name, "source": source, "price": 2 + at, "currency": "EUR"}
        for at, (source, name) in enumerate(names.items())
    ]
    client.put_products(catalog := unique_name(), products)
    client.put_glossary(catalog, noise=["sale"])
    glossary = client.patch_glossary(catalog, add={"same": [("zorbel", "quantic")]})
    assert (glossary.same, glossary.noise) == ([("zorbel", "quantic")], ["sale"])
    assert client.get_glossary(catalog) == glossary
    client.dedupe(catalog)
    [listed] = client.clusters(catalog, q="zorbel")
    cluster = client.get_cluster(catalog, listed.id)
    assert cluster.record.name.value == names[cluster.record.name.source]
    assert (cluster.prices.min, cluster.prices.max, cluster.variants) == (2, 3, [])
    [own] = client.prices(catalog, "own", standing="cheapest")
    assert (own.rank, own.lowest_source, own.difference) == (1, "rival", -1)


def test_the_key_comes_from_the_environment(service, monkeypatch):
    url, key = service
    with pytest.raises(samesku.AccessError), samesku.Client(url) as client:
        client.request("GET", "/v1/models")
    monkeypatch.setenv("SAMESKU_API_KEY", key)
    with samesku.Client(f"{url}/") as client:
        assert client.request("GET", "/v1/models")["models"]


def test_the_async_client_and_the_plain_one_both_work_in_an_event_loop(service, client, tmp_path):
    async def main():
        async with samesku.AsyncClient(*service) as own:
            job = await own.import_table(name := unique_name(), PRODUCTS)
            await own.download(job, tmp_path / "result.json")
            searches = await asyncio.gather(*(own.search(name, each) for each in PHONES))
            listed = [each async for each in own.products(name)]
        assert listed == list(client.products(name))
        assert [each.best for each in searches] == [each.id for each in listed]

    asyncio.run(main())
    assert '"added":5' in (tmp_path / "result.json").read_text()
