import pytest

from tests.catalog.shop import Shop


@pytest.fixture
def shop(client):
    return Shop(client)


@pytest.fixture
def phones(shop):
    shop.put(
        black="Apple iPhone 5 Black", white="Apple iPhone 5 White", tv="Sony Bravia TV 46 inch"
    )
    return shop
