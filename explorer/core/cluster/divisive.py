from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.kmeans import fit_centres
from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.progress import report

_MOST_LEAVES = 120


@dataclass(frozen=True)
class Divisive(TreeMethod):
    name = "divisive"
    label = "Divisive"
    library = "scikit-learn"
    family = "Hierarchical"
    input = "pcs"
    max_cells = 30_000
    citation = "Steinbach, Karypis and Kumar 2000, KDD Workshop on Text Mining"
    about = "Halves the most scattered group by k-means, again and again. An early cut through a type is never mended."

    def tree(self, data: np.ndarray, seed: int) -> Tree:
        def scatter(cells: np.ndarray) -> float:
            return float(len(cells) * data[cells].var(axis=0, dtype=np.float64).sum())

        # Splits are numbered as they are made, and leaves are the parts that are never split.
        parts, splits = [np.arange(len(data))], list[tuple[int, float]]()
        open_parts = {0: scatter(parts[0])}
        while len(open_parts) < _MOST_LEAVES and open_parts[widest := max(open_parts, key=open_parts.__getitem__)] > 0:
            report(len(open_parts) / _MOST_LEAVES)
            side = fit_centres(data[parts[widest]], 2, n_init=3, random_state=seed).labels_ == 1
            if side.all() or not side.any():
                break
            splits.append((widest, open_parts.pop(widest)))
            for half in (parts[widest][side], parts[widest][~side]):
                open_parts[len(parts)] = scatter(half)
                parts.append(half)
        return Tree.of_splits(parts, [(part, np.sqrt(squares)) for part, squares in splits])
