from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from explorer.core.cluster.linkage import link_square
from explorer.core.cluster.published.steps import FAMILY, LISTED_GENES
from explorer.core.cluster.seen import Seen
from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.declare import setting
from explorer.core.distances import pairwise
from explorer.core.findings import Findings, Genes
from explorer.core.progress import report

_FEWEST_GROUPS, _MOST_GROUPS = 12, 60  # that the merging starts from, so that a k can be asked for
_SMALLEST = 3


@dataclass(frozen=True)
class DendroSplit(TreeMethod):
    name = "dendrosplit"
    label = "DendroSplit"
    family = FAMILY
    input = "cells"
    max_cells = 2000
    citation = "after Zhang et al. 2018, BMC Bioinformatics 19:93"
    about = (
        "Keeps the splits of a tree that some gene bears out, then merges what none does. Many cells mean many splits."
    )
    departures = (
        "The tree is of cosine distances in the components; splitting and merging have one threshold, which grows "
        "with the cells; there are 12 to 60 groups before merging, and no outliers."
    )

    separation: float | None = setting(
        float, None, "Least separation",
        "Two groups stay apart if some gene's −log10 p is above this; by default 10, or a 40th of the cells seen.",
        bounds=(1, 1000), slider=(5, 100, 5),
    )  # fmt: skip

    def tree(self, data: Seen, seed: int) -> Tree:
        values, least = data.values(), self.separation or max(10, len(data.pcs) / 40)
        leaves = _split(link_square(pairwise(data.pcs, "cosine"), "complete"), values, least)
        groups, leaf_of = {place: _sums(values[own]) for place, own in enumerate(leaves)}, np.empty(len(values), int)
        for place, own in enumerate(leaves):
            leaf_of[own] = place
        apart = {(a, b): separation(groups[a], groups[b]) for a, b in combinations(groups, 2)}
        merges, heights, lists = list[tuple[int, int]](), list[float](), list[Genes]()
        while apart:
            report()
            a, b = min(apart, key=lambda pair: apart[pair][0])
            height, genes = apart[a, b]
            merges.append((a, b))
            heights.append(max([height, 1e-9, *heights[-1:]]))
            sizes = f"{groups[a][0, 0]:,.0f} from {groups[b][0, 0]:,.0f} cells"
            lists += [Genes(f"Divides {sizes}, at {height:.0f}", data.genes[genes])] * (heights[-1] > least)
            groups[a] = groups[a] + groups.pop(b)
            apart = {
                pair: separation(*map(groups.__getitem__, pair)) if a in pair else own
                for pair, own in apart.items()
                if b not in pair
            }
        tree = Tree.of_merges(leaf_of, merges, heights)
        return replace(tree, natural=len(lists) + 1, findings=Findings(lists=tuple(lists[::-1])))


def _split(steps: np.ndarray, values: np.ndarray, least: float) -> list[np.ndarray]:
    from scipy.cluster.hierarchy import to_tree

    done, waiting = list[np.ndarray](), [to_tree(steps)]
    while waiting:
        node = waiting.pop(int(np.argmax([own.dist for own in waiting])))
        count = len(done) + len(waiting) + 1
        if node.dist > 1e-6 and count < _MOST_GROUPS:
            sides = [_sums(values[own.pre_order()]) for own in (node.left, node.right)]
            if (
                count < _FEWEST_GROUPS
                or min(node.left.count, node.right.count) < _SMALLEST <= node.count / 2
                or separation(*sides)[0] > least
            ):
                waiting += [node.left, node.right]
                continue
        done.append(np.array(node.pre_order()))
    return done


def _sums(values: np.ndarray) -> np.ndarray:
    return np.array(
        [
            np.full(values.shape[1], len(values)),
            values.sum(axis=0, dtype=float),
            np.square(values).sum(axis=0, dtype=float),
        ]
    )


def separation(first: np.ndarray, second: np.ndarray) -> tuple[float, np.ndarray]:
    """Minus log10 of the least p-value of Welch's test, and the best genes."""
    from scipy.stats import t

    sizes = np.array([first[0, 0], second[0, 0]])[:, None]
    means, squares = (np.array([first[row], second[row]]) / sizes for row in (1, 2))
    # A little of the other's variance, or a few cells that all lack a common gene would seem certain.
    variance = np.maximum(squares - means**2, 0) * sizes / np.maximum(sizes - 1, 1)
    error = (variance + variance[::-1] / sizes + 1e-9) / sizes
    size, freedom = (
        np.abs(means[0] - means[1]) / np.sqrt(error.sum(axis=0)),
        error.sum(axis=0) ** 2 / (error**2 / np.maximum(sizes - 1, 1)).sum(axis=0),
    )
    best = np.argsort(-size, kind="stable")[:LISTED_GENES]
    return float(min(-(t.logsf(size[best], freedom[best]).min() + np.log(2)) / np.log(10), 300)), best
