"""Exact nearest neighbors by cosine, a block at a time so that memory stays flat."""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Rows = NDArray[np.intp]

_QUERIES_AT_ONCE = 1024
_SCORES_AT_ONCE = 1 << 21


def inverse_norms(matrix: Matrix) -> Matrix:
    """One over each row's length; a row of zeros gets zero, and so a cosine of zero."""
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    return np.asarray(np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0))


def unit(matrix: Matrix) -> Matrix:
    return matrix * inverse_norms(matrix)[:, None]


def nearest(matrix: Matrix, scales: Matrix, queries: Matrix, k: int) -> tuple[Rows, Matrix]:
    """For each query, the best k rows and their cosines. `scales` is `inverse_norms(matrix)`."""
    k = min(k, len(matrix))
    rows, cosines = np.empty((len(queries), k), np.intp), np.empty((len(queries), k), np.float32)
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        part = slice(start, start + _QUERIES_AT_ONCE)
        rows[part], cosines[part] = _scan(matrix, scales, unit(queries[part]), k)
    return rows, cosines


def _scan(matrix: Matrix, scales: Matrix, queries: Matrix, k: int) -> tuple[Rows, Matrix]:
    # Only scores above a query's kth best so far are sorted. Blocks double, so each has about k.
    count = len(queries)
    rows, best = np.zeros((count, k), np.intp), np.full((count, k), -np.inf, np.float32)
    start = 0
    while start < len(matrix):
        size = max(min(start, _SCORES_AT_ONCE // count), k)
        scores = queries @ matrix[start : start + size].T
        scores *= scales[start : start + size]
        query, column = np.divmod(np.flatnonzero(scores > best[:, -1:]), scores.shape[1])

        owners = np.append(np.arange(count).repeat(k), query)
        values = np.append(best, scores[query, column])
        order = np.lexsort((-values, owners))
        chosen = order[np.searchsorted(owners[order], np.arange(count))[:, None] + np.arange(k)]
        rows, best = np.append(rows, start + column)[chosen], values[chosen]
        start += size
    return rows, best
