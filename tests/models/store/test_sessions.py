"""Samesku sets up its PostgreSQL sessions as it needs, whatever the server's defaults."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import make_url, text

from tests.app.catalog.shop import Shop
from tests.support.databases import POSTGRES_URL

pytestmark = pytest.mark.skipif(not POSTGRES_URL, reason="SAMESKU_TEST_POSTGRES_URL is not set.")


@pytest.fixture
def dialect():
    return "postgresql"


@pytest.fixture
def set_default(settings, database):
    name = make_url(settings.database_url.get_secret_value()).database

    def set_default(setting, value):
        with database.write() as connection:
            connection.exec_driver_sql(f"ALTER DATABASE {name} SET {setting} = '{value}'")
        database.engine.dispose()

    return set_default


def test_concurrent_writes_all_succeed_where_the_default_is_serializable(set_default, make_client):
    set_default("default_transaction_isolation", "serializable")
    shop = Shop(make_client())
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda id: shop.put({"id": str(id), "name": "Mug"}), range(30)))
    assert len(shop.products()) == 30
    for transaction, level in [("read", "repeatable read"), ("write", "read committed")]:
        with getattr(shop.services.database, transaction)() as connection:
            assert connection.exec_driver_sql("SHOW transaction_isolation").scalar() == level


def test_the_server_is_asked_for_keepalives_unless_its_operator_chose(set_default, database):
    set_default("tcp_keepalives_count", 7)
    asked = "SELECT name, source FROM pg_settings WHERE starts_with(name, 'tcp_keepalives')"
    with database.write() as connection:
        sources = dict(connection.exec_driver_sql(asked).all())
    assert (sources["tcp_keepalives_idle"], sources["tcp_keepalives_count"]) == (
        "session",
        "database",
    )


def test_a_repeated_query_is_prepared_where_no_pooler_is_in_the_way(database):
    counted = text("SELECT count(*) FROM pg_prepared_statements")
    with database.read() as connection:
        counts = [connection.scalar(counted) for _ in range(10)]
    assert counts[-1] > counts[0]
