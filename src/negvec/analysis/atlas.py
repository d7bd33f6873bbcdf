"""A map of vectors in two dimensions, and ways to color it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from negvec import optional
from negvec.errors import InputError
from negvec.vectors.search import Matrix
from negvec.vocabulary import Key, are_typed, type_of

COLORS = 12


class Coloring(NamedTuple):
    title: str
    names: list[str]  # the largest group first
    groups: list[int]  # for each key, a place in `names`, or -1 for none of those


def layout(units: Matrix, seed: int) -> NDArray[np.float64]:
    """Places within the unit square, by t-SNE. Near keys are alike; far distances mean little."""
    manifold = optional.require("sklearn.manifold", "report")
    if len(np.unique(units, axis=0)) < 4 or units.shape[1] < 2:  # too little for t-SNE to start
        centered = units - units.mean(0)
        axes = np.linalg.svd(centered, full_matrices=False)[2][:2]
        places = np.pad(centered @ axes.T, [(0, 0), (0, 2 - len(axes))])
    else:
        perplexity = min(30, (len(units) - 1) / 3)
        tsne = manifold.TSNE(perplexity=perplexity, max_iter=500, angle=0.7, random_state=seed)
        places = tsne.fit_transform(units)
    low, high = places.min(0), places.max(0)
    return np.asarray((places - (low + high) / 2) / max((high - low).max(), 1e-9) + 0.5, np.float64)


def colorings(keys: Sequence[Key], units: Matrix, labels: Any, seed: int) -> list[Coloring]:
    """By label and by node type if there are those, and by cluster."""
    found = [] if labels is None else [_by_name("Label", _labels(keys, labels))]
    found += [_by_name("Node type", list(map(type_of, keys)))] if are_typed(keys) else []
    count = min(COLORS, len(np.unique(units, axis=0)), round((len(keys) / 2) ** 0.5))
    means = optional.require("sklearn.cluster", "report").KMeans(count, n_init=3, random_state=seed)
    clusters = means.fit_predict(units)
    names = [
        ", ".join(str(keys[row]) for row in np.flatnonzero(clusters == cluster)[:3])
        for cluster in range(count)
    ]
    return [*found, _by_name("Cluster", [names[cluster] for cluster in clusters])]


def _labels(keys: Sequence[Key], table: Any) -> list[str]:
    """A key with several labels takes its first."""
    from negvec.sources.graphs.labels import node_pairs

    first: dict[str, str] = {}
    for node, label in node_pairs(table):
        first.setdefault(str(node), str(label))
    if first.keys().isdisjoint(map(str, keys)):
        raise InputError(
            f"No key on the map has a label. The labels are for {list(first)[:3]!r:.100}, and keys "
            f"look like {list(keys[:3])!r:.100}. Spell them the same."
        )
    return [first.get(str(key), "") for key in keys]


def _by_name(title: str, names: list[str]) -> Coloring:
    largest = [name for name, _ in Counter(filter(None, names)).most_common(COLORS)]
    places = {name: place for place, name in enumerate(largest)}
    return Coloring(title, largest, [places.get(name, -1) for name in names])
