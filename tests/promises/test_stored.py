"""Every release's bundles and database open in this one, and give the answers that they gave."""

from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, func, select

from app.database import MIGRATIONS, connect
from models.kinds import MODEL_KINDS
from models.store.database import Database
from tests.promises import stored
from tests.support.admin import as_admin

RELEASES = sorted(stored.RELEASES.iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def assert_answers_are_kept(client, exchanges):
    for each in exchanges:
        answer = stored.ask(client, each["path"], each["body"])
        stored.assert_same(answer, each["answer"], each["path"])


@each_release
def test_bundles_give_the_same_answers(release, make_client):
    client = as_admin(make_client)
    for bundle in release.glob("*.samesku"):
        stored.import_bundle(client, bundle)
        assert_answers_are_kept(client, stored.recorded(release)[bundle.stem])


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
        client = as_admin(make_client)
        stored.run_jobs(client)
        assert_answers_are_kept(client, stored.recorded(release)["database"])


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
