"""Inputs. Each is read once and becomes a `Corpus`."""

import itertools
import os
from collections.abc import Iterable
from typing import Any

from negvec.corpus import Corpus
from negvec.errors import InputError
from negvec.settings import Settings
from negvec.sources import text, token_lists
from negvec.sources.encoding import encode


def read(source: Any, settings: Settings) -> Corpus:
    """Encode a path, several paths, or an iterable of token lists."""
    if isinstance(source, str | os.PathLike):
        return encode(text.blocks([source]), text.CLASSES, settings)
    if not isinstance(source, Iterable):
        raise InputError(
            f"Cannot train on a {type(source).__name__}. Give a path, or lists of tokens."
        )
    items = iter(source)
    first = list(itertools.islice(items, 1))
    items = itertools.chain(first, items)
    if first and _is_path(first[0]):
        return encode(text.blocks(items), text.CLASSES, settings)
    return encode(token_lists.blocks(items), token_lists.CLASSES, settings)


def _is_path(item: object) -> bool:
    if isinstance(item, str):
        return item == "-" or os.path.exists(item)  # noqa: PTH110 (never raises; "" is no path)
    return isinstance(item, os.PathLike)
