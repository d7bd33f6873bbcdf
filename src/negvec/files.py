"""Opening local files, and replacing them safely."""

import glob
import importlib
import lzma
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from negvec.errors import InputError, NegvecError

PathLike = str | os.PathLike[str]

STANDARD_INPUT = Path("-")

_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def expand(paths: Iterable[Path]) -> list[Path]:
    """The files among these paths and, in order of name, the unhidden ones below the folders."""
    found = []
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 (unlike pathlib's, these never raise)
            try:
                found += expand(sorted(p for p in path.iterdir() if not p.name.startswith(".")))
            except OSError as error:
                raise InputError(f"Cannot read {path}: {_reason(error)}.") from error
        elif path == STANDARD_INPUT or os.path.exists(path):  # noqa: PTH110
            found.append(path)
        else:
            raise InputError(f"There is no file or folder named {str(path)!r:.200}.")
    return found


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSORS


def format_suffix(path: Path) -> str:
    """The suffix before any that names a compression, in lower case."""
    return (Path(path.stem) if is_compressed(path) else path).suffix.lower()


def _open(path: Path, mode: str) -> BinaryIO:
    module = importlib.import_module(_COMPRESSORS.get(path.suffix.lower(), "io"))
    file: BinaryIO = module.open(path, mode)
    return file


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    """Open a file, decompressed if its suffix says so."""
    try:
        with _open(path, "rb") as file:
            yield file
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {_reason(error)}.") from error


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """Write a file atomically, compressed if its suffix says so."""
    with replacing(path) as draft, _open(draft, "wb") as file:
        yield file


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write. It takes the place of `path` only once it is whole and on disk."""
    with _draft_beside(path) as (draft, target):
        draft.touch()
        mode = (target if target.exists() else draft).stat().st_mode
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.chmod(mode)
        draft.replace(target)


def check_writable(path: Path) -> None:
    """Fail now if `replacing(path)` would."""
    with _draft_beside(path) as (draft, _):
        draft.touch()


@contextmanager
def _draft_beside(path: Path) -> Iterator[tuple[Path, Path]]:
    try:
        target = path.resolve()
        if target.exists() and not target.is_file():
            raise NegvecError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        prefix = f".{target.name[:64]}.negvec-draft-"
        for leftover in target.parent.glob(f"{glob.escape(prefix)}*"):  # of a killed process
            shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=target.parent) as folder:
            yield Path(folder, path.name), target
    except OSError as error:
        raise NegvecError(
            f"Cannot write {path}: {_reason(error)}. Choose a folder that exists, is writable "
            "and has room."
        ) from error


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
