from contextlib import closing

import pytest
from sqlalchemy import func, select

from app.settings import Settings
from app.storage.database import connect
from models.errors import InvalidInputError, UnavailableError
from models.store.database import Database
from models.store.tables import installed_starters

COUNT = select(func.count()).select_from(installed_starters)


@pytest.mark.both_databases
def test_a_reader_keeps_its_snapshot_and_holds_up_no_writer(database):
    with database.read() as reader:
        before = reader.scalar(COUNT)
        with database.write() as writer:
            writer.execute(installed_starters.insert().values(fingerprint="new"))
        assert reader.scalar(COUNT) == before
    with database.read() as reader:
        assert reader.scalar(COUNT) == before + 1


def test_a_writer_that_waits_too_long_is_told_so(database):
    with (
        closing(connect(Settings(database_timeout=0.05))) as impatient,
        database.write(),
        pytest.raises(UnavailableError, match="locked"),
        impatient.write(),
    ):
        pass


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_an_unreachable_server_is_reported_without_its_password(scheme, tmp_path):
    database = Database(f"{scheme}://shop:hunter2@/shop?host={tmp_path}")
    with pytest.raises(UnavailableError) as raised, database.read():
        pass
    assert "hunter2" not in raised.value.detail


def test_a_file_that_is_no_database_is_reported_and_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("My notes. " * 100)
    with (
        pytest.raises(UnavailableError, match="not a database"),
        Database(f"sqlite:///{path}").read(),
    ):
        pass
    assert path.read_text() == "My notes. " * 100


@pytest.mark.parametrize("url", ["hunter2", "mysql://a:hunter2@b/c", "sqlite://", "postgres://a:b"])
def test_an_unusable_url_is_refused_without_being_repeated(url):
    with pytest.raises(InvalidInputError, match="SAMESKU_DATABASE_URL") as raised:
        Database(url)
    assert "hunter2" not in raised.value.detail


@pytest.mark.both_databases
def test_a_cached_read_sees_every_commit_at_once(database, settings):
    def count(connection):
        return connection.scalar(COUNT)

    with closing(connect(settings)) as other_process:
        for number, writing in enumerate([database, other_process, database]):
            before = database.cached_read(count)
            with writing.write() as writer:
                writer.execute(installed_starters.insert().values(fingerprint=str(number)))
                assert database.cached_read(count) == before
            assert database.cached_read(count) == before + 1
