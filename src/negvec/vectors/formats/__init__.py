"""Vector files. They are read by their content, and written by their name."""

import dataclasses
import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from negvec import files, foreign, native
from negvec.errors import InputError
from negvec.settings import Choice
from negvec.tokenizers import Tokenizer
from negvec.vectors.formats import exports, word2vec
from negvec.vectors.formats.collecting import Wanted, collect
from negvec.vectors.table import Table
from negvec.vocabulary import phrase_tensors, read_keys, read_phrases, spell

__all__ = ["FORMAT", "Wanted", "contents", "from_contents", "holds_vectors", "read", "write"]

Kind = TypeVar("Kind", bound=Table)

_WRITERS: dict[str, Callable[[Path, Table], None]] = {
    "native": lambda path, table: native.write(path, contents(table)),
    "text": word2vec.write,
    "binary": partial(word2vec.write, binary=True),
    "glove": partial(word2vec.write, header=False),
    "parquet": exports.write_parquet,
    "projector": exports.write_projector,
}
FORMAT = Choice(tuple(_WRITERS), "The format to write, if not the one that the suffix stands for.")
_SUFFIXES = {
    ".txt": "text",
    ".vec": "text",
    ".bin": "binary",
    ".parquet": "parquet",
    ".tsv": "projector",
}


def format_of(path: Path) -> str:
    return _SUFFIXES.get(files.format_suffix(path), "native")


def write(path: Path, table: Table, format: str | None) -> None:
    table.index, table.scales  # noqa: B018 (these refuse repeated keys, and NaN)
    _WRITERS[FORMAT.check("format", format or format_of(path))](path, table)


def read(path: Path, wanted: Wanted, kind: type[Kind]) -> Kind:
    if native.is_file(path):
        with native.opened(path) as opened:
            table = from_contents(opened, kind)
        table = table if wanted.limit is None else table.first(wanted.limit)
        return table if wanted.keys is None else table.only(wanted.keys)
    if path.suffix.lower() == ".zip" and sum(1 for _ in files.members(path)) != 1:
        raise InputError(f"{path} must hold exactly one file. Unpack the one you want.")
    members = files.members(path)
    name, file = next(members)
    pieces = iter(partial(files.read, file, word2vec.BLOCK_BYTES, name), b"")
    start = next(pieces, b"")
    foreign.refuse(start, name)
    layout = word2vec.layout(start, name)
    blocks = word2vec.blocks(itertools.chain([start[layout.body :]], pieces), layout)
    return kind(*collect(blocks, layout.rows, layout.dim, wanted, name))


def holds_vectors(path: Path) -> bool:
    """Whether a file looks like one that `write` makes."""
    with files.reading(path) as file:
        start = file.read(4096)
    if start.startswith(b"PAR1"):
        return exports.is_our_parquet(path)
    return native.is_native(start) or word2vec.is_likely(start)


def contents(table: Table) -> native.Contents:
    tensors: native.Tensors = {"keys": np.frombuffer(spell(table.key_list), np.uint8)}
    tensors |= {"vectors": table.matrix, **phrase_tensors(table.phrases)}
    tokenizer = table.tokenizer and dataclasses.asdict(table.tokenizer)
    return native.Contents(tensors, {"tokenizer": tokenizer})


def from_contents(opened: native.Contents, kind: type[Kind]) -> Kind:
    tensors, tokenizer = opened.tensors, Tokenizer.from_json(opened.description["tokenizer"])
    keys = read_keys(tensors["keys"].tobytes())
    return kind(keys, tensors["vectors"], tokenizer, read_phrases(tensors))
