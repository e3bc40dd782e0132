"""Throw-away databases. Each is a copy of a template, which is far quicker than migrating."""

import os
import shutil
import uuid
from contextlib import closing, contextmanager

from sqlalchemy import make_url

from app.services import open_services
from app.settings import Settings
from models.store.database import Database

POSTGRES_URL = os.environ.get("SAMESKU_TEST_POSTGRES_URL")


def unique_name():
    return f"test_{uuid.uuid4().hex}"


class Templates:
    """A SQLite file or the name of a PostgreSQL database, each made when first asked for."""

    def __init__(self, folder):
        self._folder = folder
        self._made = {}

    def get(self, dialect):
        if dialect not in self._made:
            self._made[dialect] = self._make(dialect)
        return self._made[dialect]

    def close(self):
        if "postgresql" in self._made:
            _drop(self._made["postgresql"])

    def _make(self, dialect):
        name = None if dialect == "sqlite" else _create()
        with open_services(Settings(home=self._folder, database_url=name and _url(name))):
            return name or self._folder / "samesku.db"


@contextmanager
def new_database(dialect, home, monkeypatch, template=None):
    home.mkdir(mode=0o700, exist_ok=True)
    name = None if dialect == "sqlite" else _create(template)
    if name:
        monkeypatch.setenv("SAMESKU_DATABASE_URL", _url(name))
    elif template:
        shutil.copyfile(template, home / template.name)
    yield
    shutil.rmtree(home, ignore_errors=True)
    if name:
        _drop(name)


def _url(name):
    return make_url(POSTGRES_URL).set(database=name).render_as_string(hide_password=False)


def _create(template=None):
    name = unique_name()
    _administer(f"CREATE DATABASE {name} TEMPLATE {template or 'template0'}")
    return name


def _drop(name):
    _administer(f"DROP DATABASE {name} WITH (FORCE)")


def _administer(statement):
    with closing(Database(POSTGRES_URL)) as server, server.engine.connect() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(statement)
