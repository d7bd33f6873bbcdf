"""Formats that are only written: Parquet, and the files of TensorBoard's projector."""

import json
from pathlib import Path

import numpy as np

from negvec import database, files
from negvec.errors import InputError
from negvec.vectors.formats import word2vec
from negvec.vectors.table import Table


def write_projector(path: Path, table: Table) -> None:
    """Values go in NAME.tsv, and keys in NAME_metadata.tsv."""
    words = word2vec.spellings(path, table.key_list, r"[\t\r\n]|\A +\Z")
    if metadata_path(path).exists() and not path.exists():
        raise InputError(f"The keys would replace {metadata_path(path)}. Choose another output.")
    with files.writing(path) as values, files.writing(metadata_path(path)) as labels:
        values.writelines(word2vec.text_rows([""] * len(words), table.matrix, "\t"))
        labels.write("\n".join([*words, ""]).encode())


def metadata_path(path: Path) -> Path:
    name = Path(path.stem) if files.is_compressed(path) else path
    return path.with_name(f"{name.stem}_metadata.tsv")


def write_parquet(path: Path, table: Table) -> None:
    """The columns are `key` and `vector`, a list of floats."""
    if files.is_compressed(path):
        raise InputError(f"Parquet compresses itself. Leave the {path.suffix} out of {path}.")
    keys, kind = list(table), "BIGINT"
    if not all(isinstance(key, int) and abs(key) < 2**63 for key in keys):
        keys, kind = list(word2vec.spellings(path, keys, "(?!)")), "VARCHAR"
    columns = {f"c{i}": column for i, column in enumerate(np.ascontiguousarray(table.matrix.T))}
    with files.replacing(path) as draft, database.connection(f"Cannot write {path}") as connection:
        connection.register("matrix", columns)
        connection.execute(
            f"""COPY (
                SELECT key, [{", ".join(columns)}] AS vector
                FROM (SELECT unnest($keys::JSON::{kind}[]) AS key) POSITIONAL JOIN matrix
            ) TO $path (FORMAT parquet, ROW_GROUP_SIZE 16384)""",
            {"keys": json.dumps(keys), "path": str(draft)},
        )


def is_our_parquet(path: Path) -> bool:
    return list(database.parquet_types(path)) == ["key", "vector"]
