"""A service in this process, for a fixture that several tests share."""

from fastapi.testclient import TestClient

from app.api.factory import create_app
from app.settings import Settings
from tests.support.admin import TOKEN


def client_in(home, **settings):
    """On the SQLite database of a folder from `make_home`. Enter the client to start it."""
    app = create_app(Settings(home=home, database_url=None, admin_token=TOKEN, **settings))
    return TestClient(app, base_url="http://localhost")
