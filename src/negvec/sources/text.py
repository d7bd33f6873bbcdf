"""UTF-8 text files: tokens between whitespace, a sequence on each line."""

import codecs
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import BinaryIO

import numpy as np

from negvec import files
from negvec.errors import InputError
from negvec.sources.encoding import BLOCK_BYTES
from negvec.sources.interning import byte_classes

CLASSES = byte_classes(spaces=b" \t\v\f\x1c\x1d\x1e\x1f", line_ends=b"\r\n")
LONGEST_TOKEN = 1 << 24  # bytes

# The rest of what `str.split` splits on, and the byte order mark, which `cat` leaves mid-file
_WIDE_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_UP_TO_LAST_SPACE = re.compile(rb".*\s", re.DOTALL)
_REMEDY = "Unpack it if it is an archive; convert text with `iconv -f ITS_ENCODING -t utf-8`."


def blocks(paths: Iterable[files.PathLike]) -> Iterator[bytes]:
    """The text of files, folders and standard input ("-"), in blocks that end between tokens."""
    for path in files.expand(paths):
        piped = path == files.STANDARD_INPUT
        with nullcontext(sys.stdin.buffer) if piped else files.reading(path) as file:
            name = "standard input" if piped else str(path)
            yield from _whole_tokens(_checked(file, name), name)


def _checked(file: BinaryIO, name: str) -> Iterator[bytes]:
    """Valid UTF-8 with no byte order mark, in which all whitespace is ASCII."""
    decoder, line = codecs.getincrementaldecoder("utf-8")(), 1
    while True:
        data = file.read(BLOCK_BYTES)
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            line += _line_ends(error.object[: error.start])
            raise InputError(f"{name}, line {line:,}: this is not UTF-8. {_REMEDY}") from None
        if not data:
            return
        if "\0" in text:
            line += _line_ends(data[: data.index(0)])
            raise InputError(
                f"{name}, line {line:,}: a zero byte, as in UTF-16 or a binary file. {_REMEDY}"
            )
        line += _line_ends(data)
        for space in _WIDE_SPACES:
            text = text.replace(space, " ")
        yield text.encode()


def _line_ends(data: bytes) -> int:
    end = ord("\n" if b"\n" in data else "\r")
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == end))


def _whole_tokens(pieces: Iterator[bytes], name: str) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        if match := _UP_TO_LAST_SPACE.match(piece):
            yield rest + memoryview(piece)[: match.end()]
            rest = piece[match.end() :]
        elif len(rest := rest + piece) > LONGEST_TOKEN:
            raise InputError(
                f"{name} runs for over {LONGEST_TOKEN >> 20} MB without whitespace. "
                "Put spaces between its words."
            )
    yield rest + b"\n"
