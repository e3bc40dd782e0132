"""Every release's bundles and database open in this one, and give the answers that they gave."""

from collections import Counter
from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, func, select

from app.storage.database import MIGRATIONS, connect
from models.kinds import MODEL_KINDS
from models.store.database import Database
from tests.app.catalog.shop import Shop
from tests.promises import stored
from tests.promises.shop import KETTLE
from tests.promises.tiny_models import CONTEXT_MODEL
from tests.support.admin import as_admin

RELEASES = sorted(stored.RELEASES.iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)

KEPT_TABLES = [
    *("model_versions", "active_versions", "activations", "embeddings", "model_arrays"),
    *("catalogs", "catalog_products", "catalog_clusters", "catalog_members"),
    *("feedback_labels", "datasets", "jobs", "stored_files", "file_chunks"),
]
# Fields that a later release changed on purpose, by release, part and position of the answer.
AMENDED = {
    # Two members of one cluster are one candidate, and no longer a tie.
    ("0.1.0", "database", 2): {"decision": "match", "best": "a/1"},
}


def client_for(release, make_client):
    """A release from before the context model is answered by today's starter."""
    own = {"context_model": CONTEXT_MODEL} if "context" in stored.recorded(release) else {}
    return as_admin(make_client, **own)


def assert_answers_are_kept(client, release, part):
    for position, each in enumerate(stored.recorded(release)[part]):
        kept, amended = each["answer"], AMENDED.get((release.name, part, position))
        answer = stored.ask(client, each["path"], each["body"], each.get("method"))
        stored.assert_same(answer, kept | amended if amended else kept, each["path"])


@each_release
def test_bundles_give_the_same_answers(release, make_client):
    client, bundles = client_for(release, make_client), sorted(release.glob("*.samesku"))
    for bundle in bundles:
        stored.import_bundle(client, bundle)
    for bundle in bundles:
        assert_answers_are_kept(client, release, bundle.stem)


def test_there_is_a_bundle_of_every_kind():
    kept = {bundle.stem for bundle in stored.RELEASES.glob("*/*.samesku")}
    assert kept == MODEL_KINDS.keys(), "Run `python -m tests.promises.record`."


class TestDatabase:
    @pytest.fixture
    def settings(self, release, empty_settings, home):
        stored.unpack_database(release, home / "samesku.db")
        if empty_settings.database_url:
            old = Database(f"sqlite:///{home}/samesku.db")
            new = connect(empty_settings)
            with closing(old), closing(new), old.read() as source, new.write() as target:
                copy_to_postgresql(source, target)
        return empty_settings

    @each_release
    @pytest.mark.both_databases
    def test_it_gives_the_same_answers(self, release, make_client):
        client = client_for(release, make_client)
        stored.run_jobs(client)
        assert_answers_are_kept(client, release, "database")

    @each_release
    @pytest.mark.both_databases
    def test_the_migrations_keep_every_stored_value(self, release, settings, make_client):
        with closing(connect(settings)) as database:
            with database.read() as connection:
                (old := MetaData()).reflect(connection, only=KEPT_TABLES)
                before = rows_in(connection, old)
            client_for(release, make_client)
            with database.read() as connection:
                after = rows_in(connection, old)
        for table in KEPT_TABLES:
            assert before[table] and not before[table] - after[table], table

    @each_release
    @pytest.mark.both_databases
    def test_a_label_follows_the_ids_of_its_products(self, release, make_client):
        shop = Shop(client_for(release, make_client))
        general, own = stored.ask(shop.http, "/v1/feedback")["labels"]
        ids = [label[side]["id"] for label in (general, own) for side in ("left", "right")]
        assert ids == [None, None, "pot", "a/1"]
        [found] = shop.http.get("/v1/feedback?q=POT+a/1").json()["labels"]
        assert [(each["by"], each["match"]) for each in found["answers"]] == [(None, own["match"])]
        shop.put({key: KETTLE[key] for key in ("name", "brand", "mpn", "gtins")} | {"id": "pot"})
        shop.dedupe()
        clusters = shop.products("cluster")
        assert clusters["pot"] != clusters["a/1"]


def rows_in(connection, schema):
    """A label's key is derived, and changes when it gains ids."""
    return {
        name: Counter(map(repr, connection.execute(select(*columns))))
        for name, table in schema.tables.items()
        if (columns := [column for column in table.c if column.name != "pair_key"])
    }


@pytest.mark.parametrize(
    "found", [{}, {"a": []}, {"a": [0.501, "match"]}, {"a": [0.5, "review"]}, {"a": [0.5, None]}]
)
def test_a_changed_answer_is_noticed(found):
    stored.assert_same({"a": [0.50001, "match"], "new": 1}, {"a": [0.5, "match"]}, "")
    with pytest.raises(AssertionError):
        stored.assert_same(found, {"a": [0.5, "match"]}, "")


def copy_to_postgresql(source, target):
    """At the schema revision of the source, so that later migrations meet these rows there too."""
    config = Config(attributes={"connection": target})
    config.set_main_option("script_location", str(MIGRATIONS))
    command.upgrade(config, source.exec_driver_sql("SELECT * FROM alembic_version").scalar())
    target.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
    (old := MetaData()).reflect(source)
    (new := MetaData()).reflect(target, only=lambda name, _: name != "alembic_version")
    for table in new.sorted_tables:
        target.execute(table.delete())
        for row in source.execute(old.tables[table.name].select()).mappings():
            target.execute(table.insert(), {k: v for k, v in row.items() if v is not None})
        if (counted := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, counted.name)
            target.execute(select(func.setval(sequence, func.max(counted))))
