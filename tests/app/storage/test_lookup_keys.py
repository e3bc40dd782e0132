from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import select

from app.storage.database import MIGRATIONS, connect, migrate
from app.storage.products import listing_row
from app.storage.tables import products
from models.product import Listing, Product

KEYS = ("reversed_id", "sku", "source_start")


@pytest.mark.both_databases
def test_an_upgrade_gives_stored_products_the_keys_that_new_ones_get(empty_settings):
    long = "".join(chr(0x20000 + at * 37) for at in range(1000))
    rows = [
        listing_row(Listing(id, Product("Kettle"), source, metadata))
        for id, source, metadata in [
            ("Acme/Straße-7", "acme", {"SKU": "KT 110"}),
            ("b", None, {"sku": 12}),
            ("c", "own", ["sku"]),
            (long[:500], long, {"sku": long}),
        ]
    ]
    with closing(connect(empty_settings)) as database:
        with database.write() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS))
            command.upgrade(config, "0010")
            old = [{key: row[key] for key in row.keys() - KEYS} for row in rows]
            connection.execute(products.insert().values(catalog_id=1, write_id=1), old)
        migrate(database)
        with database.read() as connection:
            stored = connection.execute(select(*products.c[KEYS]).order_by(products.c.id)).all()
    assert stored[0] == ("7-essarts/emca", "kt110", "acme")
    assert stored == [tuple(row[key] for key in KEYS) for row in rows]
