"""Who gave each label, what finds a label by its words, and which pairs each reviewer has."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_LABELS = sa.table(
    "feedback_labels",
    sa.column("id", sa.BigInteger),
    sa.column("left", sa.JSON),
    sa.column("right", sa.JSON),
    *map(sa.column, ("left_id", "right_id", "match", "created_at", "search_text")),
)


def upgrade() -> None:
    op.add_column("feedback_labels", sa.Column("search_text", sa.Text))
    answers = op.create_table(
        "feedback_answers",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column(
            "label_id",
            sa.BigInteger,
            sa.ForeignKey("feedback_labels.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("author", sa.Text),
        sa.Column("match", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "review_claims",
        sa.Column("catalog", sa.Text, primary_key=True),
        sa.Column("author", sa.Text, primary_key=True),
        sa.Column("pairs", sa.JSON, nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
    given = sa.select(_LABELS.c.id, _LABELS.c.id.label("label"), *_LABELS.c["match", "created_at"])
    op.execute(answers.insert().from_select(["id", "label_id", "match", "created_at"], given))
    _fill_search_text(op.get_bind())


def _fill_search_text(connection: sa.Connection) -> None:
    rows = connection.execute(sa.select(*_LABELS.c["id", "left", "right", "left_id", "right_id"]))
    changes = [
        {"label": id, "search_text": " ".join(filter(None, [left[0], right[0], *ids])).casefold()}
        for id, left, right, *ids in rows
    ]
    if changes:
        connection.execute(_LABELS.update().where(_LABELS.c.id == sa.bindparam("label")), changes)
