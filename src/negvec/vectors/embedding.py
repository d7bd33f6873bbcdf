"""Texts as the means of their words' vectors."""

import functools
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from negvec.errors import InputError, SettingError
from negvec.tokenizers import Tokenizer
from negvec.tokenizers.tokenizer import NAMES
from negvec.vectors.search import Matrix
from negvec.vectors.table import Table
from negvec.vocabulary import Key, phrase

Split = Callable[[str], Iterable[Key]]


def embed(table: Table, texts: Iterable[Any], tokenizer: str | Split | None) -> Matrix:
    if isinstance(texts, str) or hasattr(texts, "columns"):
        raise InputError("embed takes a list or column of texts. For one, use embed([text])[0].")
    texts, split, index = list(texts), _splitter(table, tokenizer), table.index
    rounds = list(map(set, table.phrases))
    means, empty = np.zeros((len(texts), table.matrix.shape[1]), np.float32), []
    for number, text in enumerate(texts):
        rows = []
        for tokens in _lines(text, number, split):
            rows += [index[key] for key in functools.reduce(_join, rounds, tokens) if key in index]
        if rows:
            means[number] = table.matrix.take(rows, 0).sum(0) / len(rows)
        else:
            empty.append(number)
    if empty:
        warnings.warn(
            f"{len(empty):,} of {len(texts):,} texts have no known word, and get a row of zeros. "
            f"The first are at {empty[:10]}.",
            stacklevel=3,
        )
    return means


def _lines(text: Any, number: int, split: Split) -> Iterable[Iterable[Key]]:
    """As in training, a phrase does not run from one line into the next."""
    if isinstance(text, str):
        return map(split, text.replace("\r", "\n").split("\n"))
    if isinstance(text, Iterable) and not isinstance(text, bytes):
        return [text]
    if text is None or str(text) in ("nan", "<NA>"):  # an empty cell
        return []
    raise InputError(f"Text {number:,} is {text!r:.60}, but must be a string or a list of tokens.")


def _splitter(table: Table, given: str | Split | None) -> Split:
    if callable(given):
        return given
    if given not in (None, *NAMES):
        raise SettingError(f"tokenizer is {given!r}, but must be {', '.join(NAMES)} or a function.")
    tokenizer = table.tokenizer or Tokenizer("whitespace")
    if given not in (None, tokenizer.name):
        tokenizer = Tokenizer(str(given), lowercase=given != "whitespace")
    refine = functools.lru_cache(1 << 18)(tokenizer.refine)

    def split(line: str) -> list[str]:
        if tokenizer.name == "function":
            raise SettingError(
                "These keys were tokenized by a function, which is never stored. Give it again: "
                "embed(texts, tokenizer=function)."
            )
        return [word for token in tokenizer.segment(line).split() for word in refine(token)]

    return split


def _join(tokens: Iterable[Key], pairs: set[tuple[Key, Key]]) -> Iterable[Key]:
    joined: list[Key] = []
    free = False  # whether the last token may still begin a phrase
    for token in tokens:
        if free and (joined[-1], token) in pairs:
            joined[-1], free = phrase(joined[-1], token), False
        else:
            joined.append(token)
            free = True
    return joined
