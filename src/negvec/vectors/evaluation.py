"""Scoring vectors on analogies and on word pairs, by the same rules as gensim's evaluators."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from negvec.errors import InputError
from negvec.files import PathLike
from negvec.vectors import questions, search
from negvec.vectors.mapping import COUNT, Vectors
from negvec.vocabulary import Key

ANALOGY_LIMIT = 30_000


class Score(NamedTuple):
    """How vectors did on one test set. `value` is None if too little of it could be answered."""

    metric: Literal["accuracy", "spearman"]
    value: float | None
    answered: int  # those whose words are all known
    total: int

    @property
    def coverage(self) -> float:
        return self.answered / self.total


def evaluate(vectors: Vectors, path: PathLike, *, limit: int = ANALOGY_LIMIT) -> Score:
    """Score a test set, ignoring case. Analogies use only the first `limit` keys, the commonest."""
    if not isinstance(vectors, Vectors):
        raise InputError(f"Cannot evaluate a {type(vectors).__name__}. Give it `model.vectors`.")
    analogies, pairs = questions.read(Path(path))
    if pairs:
        return _correlation(vectors, pairs)
    limit = COUNT.check("limit", limit)
    return _accuracy(Vectors(islice(vectors, limit), vectors.matrix[:limit]), analogies)


def mean_score(values: Iterable[float | None]) -> float | None:
    """None if any is missing, since the rest's mean would not compare with others."""
    found = list(values)
    return None if not found or None in found else fmean(cast(list[float], found))


def _accuracy(vectors: Vectors, analogies: list[tuple[str, str, str, str]]) -> Score:
    keys = _by_folded(vectors)
    folded = [[_fold(word) for word in analogy] for analogy in analogies]
    known = [words for words in folded if all(word in keys for word in words)]
    # No spelling of a question's own words is an answer, so look past them all.
    spellings = max(Counter(map(_fold, vectors)).values(), default=1)
    asked = [(keys[a], keys[b], keys[c]) for a, b, c, _ in known]
    right = 0
    for words, found in zip(known, vectors.analogy_many(asked, 3 * spellings - 2), strict=True):
        guesses = (_fold(key) for key, _ in found)
        right += next((guess for guess in guesses if guess not in words[:3]), None) == words[3]
    return Score("accuracy", right / len(known) if known else None, len(known), len(analogies))


def _correlation(vectors: Vectors, pairs: list[tuple[str, str, float]]) -> Score:
    keys = _by_folded(vectors)
    known = [pair for pair in pairs if _fold(pair[0]) in keys and _fold(pair[1]) in keys]
    rows = [vectors.row(keys[_fold(word)]) for a, b, _ in known for word in (a, b)]
    units = search.unit(vectors.matrix[rows])
    ours = _centered_ranks(np.einsum("ij,ij->i", units[::2], units[1::2]))
    theirs = _centered_ranks(np.array([score for _, _, score in known]))
    spread = float(np.linalg.norm(ours) * np.linalg.norm(theirs))
    value = float(ours @ theirs) / spread if spread else None
    return Score("spearman", value, len(known), len(pairs))


def _centered_ranks(values: NDArray[Any]) -> NDArray[np.float64]:
    """Ranks less their mean. Ties share theirs."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - sizes / 2)[groups] - len(values) / 2)


def _by_folded(vectors: Vectors) -> dict[str, Key]:
    """The first spelling of each word stands for them all."""
    return {_fold(key): key for key in reversed(list(vectors))}


def _fold(key: Key) -> str:
    return str(key).casefold()
