"""A version's numbers as rows: one for each token's vector, and one for each other array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from models.store.arrays import decode_array, encode_array
from models.store.tables import embeddings, model_arrays
from models.version import EmbeddingTable, TrainedModel


def write_weights(connection: Connection, version_id: int, model: TrainedModel) -> None:
    _write_table(connection, version_id, model.table)
    arrays = [
        {"version_id": version_id, "name": name, "npy": encode_array(array)}
        for name, array in model.arrays.items()
    ]
    if arrays:
        connection.execute(model_arrays.insert(), arrays)


def _write_table(connection: Connection, version_id: int, table: EmbeddingTable) -> None:
    """Straight to the driver: the starters have so many rows that SQLAlchemy would slow a start."""
    vectors = table.vectors.astype(_little_endian(table.vectors.dtype.name))
    rows = [(version_id, row, word, vectors[row].tobytes()) for row, word in enumerate(table.words)]
    marks = ", ".join(["?" if connection.dialect.paramstyle == "qmark" else "%s"] * 4)
    if rows:
        statement = f"INSERT INTO embeddings (version_id, position, token, vector) VALUES ({marks})"
        connection.exec_driver_sql(statement, rows)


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
