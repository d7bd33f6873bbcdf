"""Reading any source: what kind it is, which tokenizer it needs, and then its encoding."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from negvec import files
from negvec.corpus import Corpus
from negvec.errors import InputError, SettingError
from negvec.messages import say
from negvec.settings import Settings
from negvec.sources import decoding, token_lists
from negvec.sources.encoding import encode
from negvec.sources.interning import byte_classes
from negvec.sources.text import Text
from negvec.tokenizers import Tokenizer, detection, words

_SAMPLED_FILES = 64
_SAMPLE_BYTES = 1 << 16  # of each, in eight stretches of its first block


def read(source: Any, settings: Settings) -> tuple[Corpus, Tokenizer | None]:
    """Encode a `Text`, a path, several paths, or token lists, which have no tokenizer to store."""
    if isinstance(source, str | os.PathLike):
        source = Text(source)
    if isinstance(source, Text):
        return _read_text(source, settings)
    if not isinstance(source, Iterable):
        raise InputError(
            f"Cannot train on a {type(source).__name__}. Give a path, or lists of tokens."
        )
    items = iter(source)
    first = list(itertools.islice(items, 1))
    items = itertools.chain(first, items)
    if first and _is_path(first[0]):
        return _read_text(Text(items), settings)
    return encode(token_lists.blocks(items), token_lists.CLASSES, settings), None


def _is_path(item: object) -> bool:
    if isinstance(item, str):
        return item == "-" or os.path.exists(item)  # noqa: PTH110 (never raises; "" is no path)
    return isinstance(item, os.PathLike)


def _read_text(text: Text, settings: Settings) -> tuple[Corpus, Tokenizer | None]:
    paths, terms = text.expanded(), text.terms()
    streams = [decoding.pieces(path, text) for path in paths]
    name = text.tokenizer
    if name == "auto":
        name = detection.choose(_samples(paths, streams, text))
    if terms and name != "chinese":
        raise SettingError(
            "A dictionary needs the chinese tokenizer. Use --tokenizer chinese, or leave it out."
        )
    blocks = itertools.chain.from_iterable(
        decoding.whole_tokens(stream, files.describe(path), name == "chinese")
        for path, stream in zip(paths, streams, strict=True)
    )
    if callable(name):
        lists = token_lists.blocks(_tokenized_lines(blocks, name))
        return encode(lists, token_lists.CLASSES, settings), None

    tokenizer = Tokenizer(name, text.lowercase and name != "whitespace", terms)
    first = next(blocks, b"")
    line = first[:2000].decode(errors="ignore").strip().partition("\n")[0]
    say(f"Tokenizer {name}: {' | '.join(tokenizer(line)[:12]):.200}")
    classes = byte_classes(
        words.SEPARATORS if name == "words" else decoding.SPACES, decoding.LINE_ENDS
    )
    return encode(itertools.chain([first], blocks), classes, settings, tokenizer), tokenizer


def _samples(paths: list[Path], streams: list[Iterator[bytes]], text: Text) -> dict[str, str]:
    """Text from files spread over the list. A pipe's stream is given back what was taken."""
    samples = {}
    for index in range(0, len(paths), len(paths) // _SAMPLED_FILES + 1):
        path = paths[index]
        first = next(streams[index], b"")
        if path != files.STANDARD_INPUT and path.is_file():
            streams[index] = decoding.pieces(path, text)
        else:
            streams[index] = itertools.chain([first], streams[index])
        size = _SAMPLE_BYTES // 8
        starts = range(0, len(first), max(len(first) // 8, size))
        samples[files.describe(path)] = b"".join(
            first[start : start + size] for start in starts
        ).decode(errors="ignore")
    return samples


def _tokenized_lines(
    blocks: Iterator[bytes], tokenize: Callable[[str], Iterable[str]]
) -> Iterator[Iterable[str]]:
    unfinished: list[bytes] = []
    for block in blocks:
        *lines, rest = block.replace(b"\r", b"\n").split(b"\n")
        if lines:
            lines[0] = b"".join([*unfinished, lines[0]])
            unfinished.clear()
        unfinished.append(rest)
        yield from (tokenize(line.decode().strip()) for line in lines if line.strip())
