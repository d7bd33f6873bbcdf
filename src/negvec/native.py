"""The native file: safetensors, with a versioned JSON description. See docs/file-format.md."""

import json
import math
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from negvec import files, foreign
from negvec.errors import InputError, NegvecError

FORMAT_VERSION = 1

Tensors = dict[str, NDArray[Any]]

_DTYPES = {"F32": "<f4", "F64": "<f8", "I32": "<i4", "I64": "<i8", "U64": "<u8", "U8": "u1"}


class Contents(NamedTuple):
    tensors: Tensors
    description: dict[str, Any]


def write(path: Path, contents: Contents) -> None:
    import safetensors.numpy

    tensors = {name: np.ascontiguousarray(array) for name, array in contents.tensors.items()}
    # One sorted entry, because safetensors writes several in random order.
    description = {**contents.description, "format_version": FORMAT_VERSION}
    metadata = {"negvec": json.dumps(description, sort_keys=True)}
    if files.is_compressed(path):
        with files.writing(path) as file:
            file.write(safetensors.numpy.save(tensors, metadata))
        return
    with files.replacing(path) as draft:
        try:
            safetensors.numpy.save_file(tensors, draft, metadata)
        except safetensors.SafetensorError as error:
            raise OSError(str(error)) from error


def is_native(start: bytes) -> bool:
    """Whether a file that starts with these bytes looks like safetensors."""
    return start[7:9] == b"\0{"


def is_file(path: Path) -> bool:
    """A pipe is not one, and is left unread."""
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return False
    with files.reading(path) as file:
        return is_native(file.read(9))


def holds_model(path: Path) -> bool:
    if not is_file(path):
        return False
    with opened(path) as contents:
        return "settings" in contents.description


@contextmanager
def opened(path: Path) -> Iterator[Contents]:
    """Map a file's tensors, read-only. Whatever its reader finds missing or amiss is damage."""
    with files.reading(path) as file:
        start = file.read(9)
        if not is_native(start):
            foreign.refuse(start, str(path))
            raise InputError(
                f"{path} is not a native negvec file. Make one with `negvec train -o NAME.negvec`."
            )
        # The safetensors library would copy the tensors.
        data = (
            start + file.read()
            if files.is_compressed(path)
            else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        )
    try:
        body = 8 + int.from_bytes(start[:8], "little")
        header = json.loads(data[8:body])
        description = json.loads(header.pop("__metadata__")["negvec"])
        if description["format_version"] > FORMAT_VERSION:
            raise NegvecError(f"{path} was saved by a newer negvec. Upgrade negvec to open it.")
        tensors = {name: _tensor(data, body, **entry) for name, entry in header.items()}
        yield Contents(tensors, description)
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(
            f"{path} is cut off, damaged or not from negvec. Copy or save it again."
        ) from error


def _tensor(
    data: Any, body: int, dtype: str, shape: list[int], data_offsets: list[int]
) -> NDArray[Any]:
    start, stop = data_offsets
    array = np.frombuffer(data, _DTYPES[dtype], math.prod(shape), body + start)
    if start < 0 or array.nbytes != stop - start:
        raise ValueError("a tensor's shape and offsets disagree")
    return array.reshape(shape)
