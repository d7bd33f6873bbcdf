"""Writing word2vec.c's text and binary formats."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from negvec import files
from negvec.errors import InputError
from negvec.vectors.search import Matrix
from negvec.vocabulary import Key

SUFFIXES = (".txt", ".vec", ".bin")
HEADER = re.compile(rb"\d+ \d+\r?\n")


def write(path: Path, keys: Sequence[Key], matrix: Matrix) -> None:
    words = _words(path, keys)
    binary = files.format_suffix(path) == ".bin"
    pattern = b" ".join([b"%.9g"] * matrix.shape[1])  # nine digits give back any float32
    with files.writing(path) as file:
        file.write(b"%d %d\n" % matrix.shape)
        for word, row in zip(words, matrix, strict=True):
            values = row.astype("<f4").tobytes() if binary else pattern % tuple(row.tolist())
            file.write(b"%b %b\n" % (word.encode(), values))


def _words(path: Path, keys: Sequence[Key]) -> list[str]:
    words = [str(key) for key in keys]
    remedy = "Save it under another suffix, such as .negvec, which keeps every key exactly."
    for word in words:
        if word.split() != [word]:
            raise InputError(
                f"{path} cannot hold the key {word!r}: whitespace ends a key. {remedy}"
            )
    if words != list(keys):
        if len(set(words)) < len(words):
            raise InputError(f"{path} cannot tell integer keys from the same digits. {remedy}")
        warnings.warn(f"Integer keys will read back from {path} as strings. {remedy}", stacklevel=4)
    return words
