from concurrent.futures import ThreadPoolExecutor

import pytest

from models.store.bundle import write_bundle
from models.store.changes import activate_version, delete_version
from models.store.starters import STARTER_FOLDER, install_starters
from models.store.versions import list_versions
from tests.support.models import save, toy_model

pytestmark = pytest.mark.both_databases


@pytest.fixture
def start(database, tmp_path):
    """Starts a release whose starter has this seed, and lists the versions afterwards."""

    def start_release(seed):
        write_bundle(toy_model(seed), tmp_path / "toy.samesku")
        install_starters(database, tmp_path)
        with database.read() as connection:
            return [(v.version, v.origin, v.active) for v in list_versions(connection, "toy")]

    return start_release


def test_a_starter_is_loaded_once(start):
    assert start(1) == start(1) == [(1, "starter", True)]


def test_processes_that_start_together_load_it_once(database, start, tmp_path):
    write_bundle(toy_model(1), tmp_path / "toy.samesku")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: install_starters(database, tmp_path), range(4)))
    assert start(1) == [(1, "starter", True)]


def test_a_new_starter_follows_an_untouched_one_and_an_old_release_does_not_undo_it(start):
    start(1)
    assert start(2) == start(1) == [(1, "starter", False), (2, "starter", True)]


def test_an_upgrade_leaves_a_users_model_active(database, start):
    start(1)
    save(database, "toy", toy_model(9), activate=True)
    assert start(2) == [(1, "starter", False), (2, "trained", True), (3, "starter", False)]


def test_an_upgrade_leaves_a_starter_that_the_user_chose_active(database, start):
    start(1)
    with database.write() as connection:
        activate_version(connection, "toy", 1)
    assert start(2) == [(1, "starter", True), (2, "starter", False)]


def test_a_deleted_starter_stays_deleted(database, start):
    start(1)
    save(database, "toy", toy_model(9), activate=True)
    with database.write() as connection:
        delete_version(connection, "toy", 1)
    assert start(1) == [(2, "trained", True)]


def test_a_name_that_a_user_took_first_is_left_alone(database, start):
    save(database, "toy", toy_model(kind="other"))
    assert start(1) == [(1, "trained", False)]


def test_the_starters_stay_small_and_each_has_a_card():
    bundles = list(STARTER_FOLDER.glob("*.samesku"))
    assert 0 < sum(path.stat().st_size for path in bundles) < 45_000_000
    assert [path.name for path in bundles if not path.with_suffix(".md").exists()] == []
