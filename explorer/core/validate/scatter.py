"""How tightly cells lie around their clusters' centres."""

import numpy as np

from explorer.core.cluster.kmeans import fit_centres, within_squares
from explorer.core.grouping import Grouping
from explorer.core.parallel import each

_REFERENCES, _REFERENCE_CELLS = 10, 2000


def gap(points: np.ndarray, clusters: Grouping, seed: int) -> float:
    """Tibshirani, Walther and Hastie's statistic, against k-means on uniform points in the components' box."""
    cells, low, high = min(len(points), _REFERENCE_CELLS), points.min(axis=0), points.max(axis=0)
    if clusters.count >= cells or not (own := within_squares(points, clusters)):
        return np.nan

    def reference(number: int) -> float:
        uniform = np.random.default_rng([seed, number]).uniform(low, high, (cells, len(low))).astype(np.float32)
        return float(np.log(fit_centres(uniform, clusters.count, random_state=seed).inertia_ / cells))

    return float(np.mean(list(each(reference, range(_REFERENCES)))) - np.log(own / len(points)))
