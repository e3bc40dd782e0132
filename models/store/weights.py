"""A version's numbers as rows: one for each token's vector, and one for each other array."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select, text

from models.store.arrays import decode_array, encode_array
from models.store.tables import embeddings, model_arrays
from models.version import EmbeddingTable, TrainedModel

_ROWS_AT_ONCE = 20_000
_INSERT_ROWS = """
    INSERT INTO embeddings (version_id, position, token, vector)
    SELECT :version_id, :first + key, value,
        coalesce(substr(:vectors, key * :width + 1, :width), :empty)
    FROM {words}
"""
_NUMBERED_WORDS = {
    "sqlite": "json_each(:words)",
    "postgresql": """(
        SELECT CAST(ordinality - 1 AS integer) AS key, value
        FROM json_array_elements_text(CAST(:words AS json)) WITH ORDINALITY
    ) AS words""",
}


def write_weights(connection: Connection, version_id: int, model: TrainedModel) -> None:
    _write_table(connection, version_id, model.table)
    arrays = [
        {"version_id": version_id, "name": name, "npy": encode_array(array)}
        for name, array in model.arrays.items()
    ]
    if arrays:
        connection.execute(model_arrays.insert(), arrays)


def _write_table(connection: Connection, version_id: int, table: EmbeddingTable) -> None:
    """The database cuts the rows from one list and one blob, many times faster than Python can."""
    vectors = table.vectors.astype(_little_endian(table.vectors.dtype.name))
    statement = text(_INSERT_ROWS.format(words=_NUMBERED_WORDS[connection.dialect.name]))
    for first in range(0, len(vectors), _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        values = {
            "version_id": version_id,
            "first": first,
            "words": json.dumps(table.words[part], ensure_ascii=False),
            "vectors": vectors[part].tobytes(),
            "width": vectors[first].nbytes,
            "empty": b"",  # SQLite cuts NULL from the empty blob of a table with no dimensions.
        }
        connection.execute(statement, values)


def read_table(
    connection: Connection, version_id: int, dimensions: int, dtype: str
) -> EmbeddingTable:
    rows = connection.execute(
        select(embeddings.c.token, embeddings.c.vector)
        .where(embeddings.c.version_id == version_id)
        .order_by(embeddings.c.position)
    ).all()
    numbers = np.frombuffer(b"".join(vector for _, vector in rows), _little_endian(dtype))
    vectors = numbers.reshape(len(rows), dimensions).astype(dtype)
    return EmbeddingTable(tuple(token for token, _ in rows), vectors)


def read_arrays(connection: Connection, version_id: int) -> dict[str, NDArray[Any]]:
    rows = connection.execute(
        select(model_arrays.c.name, model_arrays.c.npy).where(
            model_arrays.c.version_id == version_id
        )
    )
    return {name: decode_array(npy) for name, npy in rows}


def _little_endian(dtype: str) -> np.dtype[Any]:
    return np.dtype(dtype).newbyteorder("<")
