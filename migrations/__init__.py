"""The database's Alembic revisions. They ship in the wheel and are applied at start-up."""
