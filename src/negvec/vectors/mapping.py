"""Vectors by key, and the questions one can ask of them."""

import dataclasses
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike

from negvec import files, native
from negvec.errors import InputError, UnknownKeyError
from negvec.settings import Rule
from negvec.tokenizers import Tokenizer
from negvec.vectors import search, word2vec
from negvec.vectors.search import Matrix
from negvec.vocabulary import Key, read_keys, spell

Neighbors = list[tuple[Key, float]]

COUNT = Rule(int, 1, 10**12, "How many results to give.")


class Vectors(Mapping[Key, Matrix]):
    """A read-only mapping from keys to vectors. Integers are keys too, never row numbers."""

    def __init__(
        self, keys: Iterable[Key], matrix: ArrayLike, tokenizer: Tokenizer | None = None
    ) -> None:
        self.tokenizer = tokenizer  # spells the words of queries
        self._keys = list(keys)
        self._matrix = np.asarray(matrix, np.float32).view()
        self._matrix.flags.writeable = False
        if self._matrix.ndim != 2 or len(self._matrix) != len(self._keys):
            raise InputError(
                f"There are {len(self._keys):,} keys and a matrix of shape {self._matrix.shape}. "
                "Give one row for each key."
            )

    @property
    def matrix(self) -> Matrix:
        """One row for each key, in the order of `keys()`."""
        return self._matrix

    @cached_property
    def _rows(self) -> dict[Key, int]:
        rows = dict(zip(self._keys, range(len(self._keys)), strict=True))
        if len(rows) < len(self._keys):
            ((key, times),) = Counter(self._keys).most_common(1)
            raise InputError(f"The key {key!r} is given {times} times. Keep one of its rows.")
        return rows

    @cached_property
    def _scales(self) -> Matrix:
        scales = search.inverse_norms(self._matrix)
        for row in np.flatnonzero(scales == 0):
            if not np.isfinite(self._matrix[row]).all():
                raise InputError(f"The vector of {self._keys[row]!r} is not finite. Leave it out.")
        return scales

    def key(self, word: Key) -> Key:
        """The word itself if it is a key, or else the key that the tokenizer makes of it."""
        if not isinstance(word, Hashable):
            raise InputError(f"{word!r:.60} is not a key. Give one string or integer.")
        if word in self:
            return word
        if self.tokenizer and isinstance(word, str) and (key := self.tokenizer.spell(word)) in self:
            return key
        raise UnknownKeyError(word, self._keys)

    def row(self, word: Key) -> int:
        """Where in `matrix` the word's key is."""
        return self._rows[self.key(word)]

    def rows(self, words: Key | Iterable[Key]) -> list[int]:
        """`row` for one word, or for each of several."""
        many = isinstance(words, Iterable) and not isinstance(words, str)
        return [self.row(word) for word in cast(Iterable[Key], words if many else [words])]

    def __getitem__(self, key: Key) -> Matrix:
        if self.key(key) != key:  # a mapping's keys are exact
            raise UnknownKeyError(key, self._keys)
        return np.asarray(self._matrix[self._rows[key]])

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vectors):
            return NotImplemented
        return self._keys == other._keys and np.array_equal(self._matrix, other._matrix)

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} keys, {self._matrix.shape[1]} dimensions>"

    def similar(self, key: Key, k: int = 10) -> Neighbors:
        """The k other keys with the highest cosine to this one, and those cosines."""
        return self.similar_many([key], k)[0]

    def similar_many(self, keys: Iterable[Key], k: int = 10) -> list[Neighbors]:
        """`similar` for each key, in one pass."""
        if isinstance(keys, str):
            raise InputError(f"similar_many takes a list of keys. For one, use similar({keys!r}).")
        return self._ask([[key] for key in keys], [1], k)

    def analogy(self, a: Key, b: Key, c: Key, k: int = 10) -> Neighbors:
        """a is to b as c is to what? The other keys nearest to b − a + c, as unit vectors."""
        return self.analogy_many([(a, b, c)], k)[0]

    def analogy_many(
        self, questions: Iterable[tuple[Key, Key, Key]], k: int = 10
    ) -> list[Neighbors]:
        """`analogy` for each question, in one pass."""
        triples = list(questions)
        if any(isinstance(triple, str) or len(triple) != 3 for triple in triples):
            raise InputError("analogy_many takes a list of (a, b, c). For one, use analogy.")
        return self._ask([list(triple) for triple in triples], [-1, 1, 1], k)

    def _ask(self, questions: list[list[Key]], signs: list[int], k: int) -> list[Neighbors]:
        k = COUNT.check("k", k)
        asked = [[self.row(key) for key in question] for question in questions]
        given = np.array(asked, np.intp).reshape(len(asked), len(signs))
        weights = self._scales[given] * np.array(signs, np.float32)
        queries = np.einsum("qt,qtd->qd", weights, self._matrix[given])
        rows, cosines = search.nearest(self._matrix, self._scales, queries, k + len(signs))
        return [
            [(self._keys[r], c) for r, c in zip(found, scores, strict=True) if r not in own][:k]
            for own, found, scores in zip(asked, rows.tolist(), cosines.tolist(), strict=True)
        ]

    def save(self, path: files.PathLike) -> None:
        """Write word2vec text (.txt, .vec), word2vec binary (.bin) or, otherwise, a native file."""
        path = Path(path)
        if files.format_suffix(path) in word2vec.SUFFIXES:
            word2vec.write(path, self._keys, self._matrix)
        else:
            native.write(path, self.contents())

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        """Map the vectors of a native file, whether it holds a whole model or only them."""
        with native.opened(Path(path)) as contents:
            return cls.from_contents(contents)

    def contents(self) -> native.Contents:
        tensors = {"keys": np.frombuffer(spell(self._keys), np.uint8), "vectors": self._matrix}
        tokenizer = self.tokenizer and dataclasses.asdict(self.tokenizer)
        return native.Contents(cast(native.Tensors, tensors), {"tokenizer": tokenizer})

    @classmethod
    def from_contents(cls, contents: native.Contents) -> Self:
        tensors, tokenizer = (
            contents.tensors,
            Tokenizer.from_json(contents.description["tokenizer"]),
        )
        return cls(read_keys(tensors["keys"].tobytes()), tensors["vectors"], tokenizer)
