from dataclasses import dataclass, replace

import numpy as np

from explorer.core.cluster.published.steps import FAMILY, evenly, z_scores
from explorer.core.cluster.seen import Seen
from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.distances import pairwise
from explorer.core.findings import Findings, Heatmap
from explorer.core.progress import report

_MOST_LEAVES, _FEWEST_CELLS, _FEWEST_GENES = 24, 2, 20
_WIDTHS, _REPEATS = 10, 3
_SHOWN_GENES = 3  # for each leaf


@dataclass(frozen=True)
class BackSpin(TreeMethod):
    name = "backspin"
    label = "BackSPIN"
    family = FAMILY
    input = "cells"
    max_cells = 1200
    citation = "after Zeisel et al. 2015, Science 347:1138"
    about = (
        "Sorts the cells into a line, cuts it, and gives each side its genes; again and again. An early cut is final."
    )
    departures = (
        "Genes are centred from the start; the sorting takes 30 steps; the strongest split goes first, down to 24 "
        "leaves, and the graph picks the cut; a side with under 20 genes keeps all."
    )

    def tree(self, data: Seen, seed: int) -> Tree:
        values = data.values()
        blocks = [(np.arange(len(values)), np.arange(values.shape[1]))]
        offers, splits, paths = {0: _divide(values, *blocks[0])}, list[tuple[int, float]](), [""]
        while len(offers) < _MOST_LEAVES and offers[best := max(offers, key=lambda own: offers[own][0])][0] > 0:
            report(len(offers) / _MOST_LEAVES)
            strength, sides = offers.pop(best)
            splits.append((best, strength))
            for letter, side in zip("ab", sides, strict=True):
                offers[len(blocks)] = _divide(values, *side)
                blocks.append(side)
                paths.append(paths[best] + letter)
        leaves, z = [blocks[own] for own in sorted(offers, key=paths.__getitem__)], z_scores(values)
        best_genes = [
            own[np.argsort(-z[cells][:, own].mean(axis=0), kind="stable")[:_SHOWN_GENES]] for cells, own in leaves
        ]
        rows, shown = (
            np.array(list(dict.fromkeys(np.concatenate(best_genes)))),
            evenly(np.concatenate([c for c, _ in leaves])),
        )
        picture = (values[np.ix_(shown, rows)] / np.maximum(values[:, rows].max(axis=0), 1e-9)).T
        heatmap = Heatmap(
            "Each block's best genes, over the cells in their sorted order", picture, shown, data.genes[rows]
        )
        return replace(Tree.of_splits([cells for cells, _ in blocks], splits), findings=Findings(heatmap=heatmap))


def spin(distances: np.ndarray) -> np.ndarray:
    """An order that puts like cells near one another: each moves to where its neighbours are, at ever finer widths."""
    count = len(distances)
    # Started at random, the line would often be folded.
    end = distances[distances.sum(axis=0).argmax()]
    order = np.argsort(end - distances[end.argmax()], kind="stable")
    squares = np.square(np.subtract.outer(*[np.arange(count, dtype=np.float32)] * 2))
    for width in np.geomspace(0.6 * count, 1, _WIDTHS):
        near = np.exp(np.maximum(-squares / np.float32(width * count), -30))
        near /= near.sum(axis=0)
        for _ in range(_REPEATS):
            costs = distances[np.ix_(order, order)] @ near
            # Cells that want the same place go by which end they prefer.
            order = order[np.lexsort((costs[:, 0] - costs[:, -1], costs.argmin(axis=1)))]
    return order


def _divide(
    values: np.ndarray, cells: np.ndarray, genes: np.ndarray
) -> tuple[float, list[tuple[np.ndarray, np.ndarray]]]:
    """The sum of squares between the two sides, and each side's cells and genes."""
    if len(cells) < 2 * _FEWEST_CELLS:
        return 0, []
    block = values[np.ix_(cells, genes)]
    distances = pairwise(block - block.mean(axis=0), "pearson")
    order = spin(distances)
    sums, sizes = (
        (1 - distances[np.ix_(order, order)]).cumsum(axis=0, dtype=float).cumsum(axis=1),
        np.arange(1, len(cells) + 1),
    )
    within = 2 * sums.diagonal() + sums[-1, -1] - 2 * sums[-1]
    scores = within / (sizes**2 + (len(cells) - sizes) ** 2)
    cut = _FEWEST_CELLS + int(scores[_FEWEST_CELLS - 1 : -_FEWEST_CELLS].argmax())
    left, right = cells[order[:cut]], cells[order[cut:]]
    gap = values[left].mean(axis=0) - values[right].mean(axis=0)
    own = [genes[side] if side.sum() >= _FEWEST_GENES else genes for side in (gap[genes] > 0, gap[genes] <= 0)]
    return float(gap @ gap) * len(left) * len(right) / len(cells), [(left, own[0]), (right, own[1])]
