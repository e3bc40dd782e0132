import pytest

from tests.support.admin import as_admin


@pytest.fixture
def admin(make_client):
    return as_admin(make_client)
