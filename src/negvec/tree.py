"""The binary tree of hierarchical softmax. Keys are its leaves, and output rows its nodes."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

# Row r holds the branches that lead to leaf r and to node r. A branch is twice the node it leaves,
# plus its side. Parents come before their children; the last node is spare.
Tree = NDArray[np.int32]

LEAF, NODE = 0, 1
ROOT = -1  # in place of a branch


def grow(tree: Tree, counts: NDArray[Any]) -> Tree:
    """A tree with a leaf for each count: Huffman's or, if there is one already, that extended."""
    if not len(tree):
        return _huffman(counts)
    while len(tree) < len(counts):
        tree = _graft(tree, counts[: 2 * len(tree)])
    return tree


def is_sound(tree: Tree) -> bool:
    limits = np.column_stack([np.full(len(tree), len(tree) - 1), np.arange(len(tree))])
    return bool(((tree >= ROOT) & (tree < 2 * limits)).all())


def _huffman(counts: NDArray[Any]) -> Tree:
    """Keep joining the two lightest. Leaves and nodes are two queues, each in order of weight."""
    size, order = len(counts), np.argsort(counts, kind="stable")
    weights = [*counts[order].tolist(), np.inf], [np.inf] * size
    branches: tuple[list[int], list[int]] = [], []
    for made in range(size - 1):
        total = 0.0
        for side in (0, 1):
            leaf, node = weights[LEAF][len(branches[LEAF])], weights[NODE][len(branches[NODE])]
            branches[LEAF if leaf <= node else NODE].append(2 * (size - 2 - made) + side)
            total += min(leaf, node)
        weights[NODE][made] = total
    tree = np.full((size, 2), ROOT, np.int32)
    tree[order, LEAF], tree[1:-1, NODE] = branches[LEAF] or ROOT, branches[NODE][::-1]
    return tree


def _graft(tree: Tree, counts: NDArray[Any]) -> Tree:
    """Split old leaves of about the same counts as the new, so every old path goes on as it was."""
    old, turn = len(tree), np.arange(len(counts) - len(tree))
    by_count, guests = np.argsort(counts[:old]), old + np.argsort(counts[old:])
    nearest = np.searchsorted(counts[by_count], counts[guests])
    hosts = by_count[np.minimum(np.maximum.accumulate(nearest - turn), old - len(turn)) + turn]
    tree = np.vstack([tree, np.full((len(turn), 2), ROOT, np.int32)])
    nodes = old - 1 + turn
    tree[nodes, NODE] = tree[hosts, LEAF]
    tree[hosts, LEAF], tree[guests, LEAF] = 2 * nodes, 2 * nodes + 1
    return tree


class Paths(NamedTuple):
    """Leaf r is reached by `branches[offsets[r]:offsets[r + 1]]`, from the bottom up."""

    offsets: NDArray[np.int64]
    branches: NDArray[np.int32]

    @classmethod
    def of(cls, tree: Tree) -> Self:
        levels, leaves, branches = [], np.arange(len(tree)), tree[:, LEAF]
        depths = np.zeros(len(tree), np.int64)
        while len(leaves := leaves[branches != ROOT]):
            levels.append((leaves, branches := branches[branches != ROOT]))
            depths[leaves] += 1
            branches = tree[branches >> 1, NODE]
        paths = cls(np.append(0, depths.cumsum()), np.empty(depths.sum(), np.int32))
        for height, (leaves, branches) in enumerate(levels):
            paths.branches[paths.offsets[leaves] + height] = branches
        return paths

    @property
    def depths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def below(self, by_leaf: NDArray[Any]) -> NDArray[np.float64]:
        """For each node, the sum of its leaves' values."""
        sums = np.bincount(self.branches >> 1, by_leaf.repeat(self.depths), len(by_leaf))
        return sums.astype(np.float64)

    def log_probabilities(self, scores: NDArray[Any]) -> NDArray[np.float64]:
        """Of each leaf, when a node with score s takes side 0 with chance σ(s)."""
        by_branch = -np.logaddexp(0, np.outer(scores, [-1.0, 1.0])).ravel()
        leaves = np.arange(len(scores)).repeat(self.depths)
        return np.bincount(leaves, by_branch[self.branches], len(scores)).astype(np.float64)
