"""Silhouette widths: exact on small data, and bluster's approximation on large."""

from dataclasses import dataclass

import numpy as np

from explorer.core.compare.overlap import Overlap
from explorer.core.errors import Refusal
from explorer.core.graph.tiles import TILE, Tiles, squared_distances
from explorer.core.grouping import Grouping
from explorer.core.lanes import WIDTH, load, splat, sqrt, store
from explorer.core.parallel import kernel, run_each, spans

EXACT_UP_TO = 15_000


@dataclass(frozen=True, eq=False)
class Silhouette:
    widths: np.ndarray
    other: np.ndarray  # each cell's nearest cluster but its own
    exact: bool

    def leanings(self, clusters: Grouping, most: int) -> np.ndarray:
        """Entry a, b, among the first clusters: a's cells that fit b better or, on the diagonal, a best."""
        best = Grouping(np.where(self.widths < 0, self.other, clusters.codes), clusters.names)
        return Overlap.of(clusters, best).counts.tocsr()[:most, :most].toarray()


def silhouette(points: np.ndarray, clusters: Grouping, exact_up_to: int = EXACT_UP_TO) -> Silhouette:
    if clusters.count < 2:
        raise Refusal("Silhouettes are not defined for a single cluster: there is no other to compare it with.")
    if clusters.count < len(clusters):  # unassigned cells are left out, and have no width
        cells = clusters.assigned
        fit = silhouette(points[cells], clusters.take(cells), exact_up_to)
        widths, other = np.full(len(points), np.nan, np.float32), clusters.codes.copy()
        widths[cells], other[cells] = fit.widths, fit.other
        return Silhouette(widths, other, fit.exact)
    exact = len(points) <= exact_up_to
    result = Silhouette(np.empty(len(points), np.float32), np.empty(len(points), np.int32), exact)
    distances_from = (_MeanDistances if exact else _RootMeanSquareDistances)(points, clusters)

    def score(span: slice) -> None:
        distances, own = distances_from(span), (np.arange(span.stop - span.start), clusters.codes[span])
        within = distances[own]
        distances[own] = np.inf
        result.other[span], between = distances.argmin(axis=1), distances.min(axis=1)
        with np.errstate(invalid="ignore"):  # a cell alone in its cluster, or among its own copies: 0
            result.widths[span] = np.nan_to_num((between - within) / np.maximum(between, within))

    run_each(score, spans(len(points), 512 if exact else 8192), progress=True)
    return result


class _MeanDistances:
    def __init__(self, points: np.ndarray, clusters: Grouping) -> None:
        self.points, self.clusters = points, clusters
        self.tiles = Tiles.of(points, clusters.codes, len(clusters))
        # Spare places are weighted out instead, since infinity times zero is not zero.
        self.tiles.points[np.isinf(self.tiles.points)] = 0
        self.real = (self.tiles.cells >= 0).astype(np.float32)

    def __call__(self, span: slice) -> np.ndarray:
        queries = np.array(self.points[span], np.float32, order="C")
        sums = np.zeros((len(queries), len(self.clusters)))
        _add_distances(queries, self.tiles.points, self.real, self.tiles.starts, np.empty(WIDTH, np.float32), sums)
        others = self.clusters.sizes - (self.clusters.codes[span, None] == np.arange(len(self.clusters)))
        with np.errstate(invalid="ignore"):
            return sums / others


@kernel
def _add_distances(
    queries: np.ndarray,
    points: np.ndarray,
    real: np.ndarray,
    starts: np.ndarray,
    scratch: np.ndarray,
    sums: np.ndarray,
) -> None:
    for cluster in range(len(starts) - 1):
        for query in range(len(queries)):
            total = splat(np.float32(0))
            for tile in range(starts[cluster], starts[cluster + 1]):
                first, second = squared_distances(queries, query, points, tile)
                total = total + sqrt(first) * load(real, tile * TILE) + sqrt(second) * load(real, tile * TILE + WIDTH)
            store(scratch, 0, total)
            for lane in range(WIDTH):
                sums[query, cluster] += scratch[lane]


class _RootMeanSquareDistances:
    def __init__(self, points: np.ndarray, clusters: Grouping) -> None:
        self.points, self.centres = points, clusters.means(points)
        self.lengths = np.einsum("ij,ij->i", points, points, dtype=np.float64)
        self.mean_lengths = clusters.means(self.lengths[:, None]).ravel()

    def __call__(self, span: slice) -> np.ndarray:
        squares = self.lengths[span, None] + self.mean_lengths - 2 * self.points[span] @ self.centres.T
        return np.sqrt(np.maximum(squares, 0))
