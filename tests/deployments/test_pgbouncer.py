"""Through PgBouncer in transaction mode, with fewer server connections than the service opens."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from sqlalchemy import func, make_url, select, text

from models.store.database import Database, take_lock
from models.store.postgresql import ANSWER_SECONDS
from tests.support.databases import POSTGRES_URL
from tests.support.processes import serving, wait_for
from tests.support.programs import find_program, free_port, running

POOL_SIZE = 4
PREPARED = text("SELECT count(*) FROM pg_prepared_statements")
SESSION_SETTINGS = text(
    "SELECT name FROM pg_settings WHERE source = 'session' AND name !~ '^transaction_'"
)


@pytest.fixture
def dialect():
    assert POSTGRES_URL, "These tests need SAMESKU_TEST_POSTGRES_URL."
    return "postgresql"


@pytest.fixture
def direct_url(empty_settings):
    return make_url(empty_settings.database_url.get_secret_value())


@pytest.fixture
def pooled_url(direct_url, tmp_path):
    server = direct_url.translate_connect_args(database="dbname", username="user")
    target = " ".join(f"{key}={value}" for key, value in (server | dict(direct_url.query)).items())
    port = free_port()
    (configuration := tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\nshop = {target}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = any\npool_mode = transaction\ndefault_pool_size = {POOL_SIZE}\n"
    )
    user = ["--user", "postgres"] if os.geteuid() == 0 else []  # It refuses to run as root.
    with running([find_program("pgbouncer"), *user, configuration], port):
        yield f"postgresql://anyone@127.0.0.1:{port}/shop"


@pytest.fixture
def pooled(pooled_url):
    with closing(Database(pooled_url)) as database:
        yield database


def hold_the_pool(stack, database):
    """Open a transaction on each of PgBouncer's server connections."""
    held = [stack.enter_context(database.read()) for _ in range(POOL_SIZE)]
    assert len({each.scalar(select(func.pg_backend_pid())) for each in held}) == POOL_SIZE
    return held


def test_a_service_migrates_and_serves_a_crowd_and_leaves_nothing_in_a_session(
    pooled_url, pooled, tmp_path
):
    with serving(tmp_path, env={"SAMESKU_DATABASE_URL": pooled_url}) as server:
        http, shop = server.http, "/v1/catalogs/shop"
        feed = "id,name\n" + "".join(f"{n},Fenwold KT-{n} Kettle\n" for n in range(100, 400))
        job = http.post(f"{shop}/import", files={"file": ("a.csv", feed)}).headers["Location"]

        def write_and_find(number):
            product = {"id": f"lamp{number}", "name": f"Lumora DL-{number} Desk Lamp"}
            http.put(f"{shop}/products", json={"products": [product]}).raise_for_status()
            label = {"left": product["name"], "right": "Oak table", "match": True}
            http.post("/v1/feedback", json=label).raise_for_status()
            del label["match"]
            assert http.post("/v1/match", json=label).json()["reason"] == "feedback"
            found = http.post(f"{shop}/search", json={"product": product["name"]})
            assert found.raise_for_status().json()["results"][0]["id"] == product["id"]

        with ThreadPoolExecutor(3 * POOL_SIZE) as threads:
            list(threads.map(write_and_find, range(100, 140)))
        for address in job, http.post(f"{shop}/dedupe").headers["Location"]:
            wait_for(lambda address=address: http.get(address).json()["finished_at"])
            assert http.get(address).json().items() >= {"state": "succeeded", "attempts": 1}.items()
        assert http.get(shop).json()["products"] == 340

    with ExitStack() as stack:
        for connection in hold_the_pool(stack, pooled):
            assert connection.scalar(PREPARED) == 0
            assert connection.scalars(SESSION_SETTINGS).all() == []


def test_a_lock_lasts_for_its_transaction(pooled):
    held = text(
        "SELECT granted FROM pg_locks JOIN pg_database d ON d.oid = database "
        "WHERE locktype = 'advisory' AND datname = current_database() ORDER BY granted"
    )

    def locks():
        return pooled.quick_read(lambda connection: connection.scalars(held).all())

    def lock_briefly():
        with pooled.write() as connection:
            take_lock(connection, "shop")

    with ThreadPoolExecutor() as threads:
        with pooled.write() as connection:
            take_lock(connection, "shop")
            waiter = threads.submit(lock_briefly)
            wait_for(lambda: locks() == [False, True])
        waiter.result()
    assert locks() == []


def test_a_transaction_s_mode_does_not_pass_to_the_next(pooled):
    mode = select(*map(func.current_setting, ["transaction_isolation", "transaction_read_only"]))
    for _ in range(2):
        with pooled.read() as connection:
            assert connection.execute(mode).one() == ("repeatable read", "on")
        with pooled.write() as connection:
            assert connection.execute(mode).one() == ("read committed", "off")


def test_a_wait_for_the_pool_is_not_taken_for_an_outage(pooled):
    def write():
        with pooled.write() as connection:
            connection.scalar(select(1))

    pooled.check()
    with ThreadPoolExecutor() as threads:
        with ExitStack() as stack:
            hold_the_pool(stack, pooled)
            waiting = [threads.submit(each) for each in (pooled.check, write)]
            time.sleep(ANSWER_SECONDS + 0.5)
            assert not any(each.done() for each in waiting)
        assert [each.exception() for each in waiting] == [None, None]
