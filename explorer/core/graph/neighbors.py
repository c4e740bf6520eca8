"""Each cell's nearest neighbours: exact on small data, and at a measured recall on large."""

from dataclasses import dataclass

import numpy as np

from explorer.core.graph.tiles import TILE, Tiles, squared_distances
from explorer.core.lanes import WIDTH, any_below, splat, store
from explorer.core.parallel import kernel, run_each, spans

EXACT_UP_TO = 20_000
_RECALL = 0.99  # aimed at on a sample, so that all cells reach 0.98
_TRIAL_CELLS = 1000
_QUERIES = 256
_GROUP = 256  # points that stay in the fastest cache while queries pass over them


@dataclass(frozen=True, eq=False)
class Neighbors:
    """Nearest first. A cell is not its own neighbour."""

    indices: np.ndarray
    distances: np.ndarray


def find_neighbors(points: np.ndarray, k: int, seed: int = 0, exact_up_to: int = EXACT_UP_TO) -> Neighbors:
    cells = np.arange(len(points), dtype=np.int32)
    if len(points) <= exact_up_to:
        return neighbors_of(cells, points, k)

    # Cut the space into regions, and look only into those nearest to each cell.
    rng = np.random.default_rng(seed)
    centres = _centres(points, rng)
    region = nearest(points, centres, 1)[:, 0]
    trial = rng.choice(cells, min(_TRIAL_CELLS, len(cells)), replace=False)
    wanted = region[neighbors_of(trial, points, k).indices]
    place = np.argsort(nearest(points[trial], centres, len(centres)), axis=1)
    probes = 1 + int(np.quantile(np.take_along_axis(place, wanted, axis=1), _RECALL, method="higher"))

    tiles, centre_tiles = Tiles.of(points, region, len(centres)), _in_order(centres)
    order = np.argsort(region, kind="stable").astype(np.int32)
    found = Neighbors(np.empty((len(cells), k), np.int32), np.empty((len(cells), k), np.float32))

    def search(span: slice) -> None:
        own = order[span]
        queries = points[own]
        visits = _scan(queries, np.full_like(own, -1), centre_tiles, probes)[0]
        found.indices[own], found.distances[own] = _scan(queries, own, tiles, k, visits)

    run_each(search, spans(len(cells), _QUERIES), progress=True)
    if len(short := cells[found.indices[:, -1] < 0]):  # their regions held fewer than k cells
        again = neighbors_of(short, points, k)
        found.indices[short], found.distances[short] = again.indices, again.distances
    return found


def neighbors_of(cells: np.ndarray, points: np.ndarray, k: int) -> Neighbors:
    """Exactly, for some of the points."""
    return _scan_all(points[cells], cells.astype(np.int32), points, k, progress=len(cells) == len(points))


def _centres(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A few rounds of k-means on a sample."""
    count = int(1.5 * np.sqrt(len(points)))
    sample = points[rng.permutation(len(points))[: 60 * count]]
    centres = sample[:count]
    for _ in range(5):
        _, closest, sizes = np.unique(nearest(sample, centres, 1)[:, 0], return_inverse=True, return_counts=True)
        sums = np.column_stack([np.bincount(closest, column) for column in sample.T])
        centres = (sums / sizes[:, None]).astype(np.float32)
    return centres


def nearest(queries: np.ndarray, points: np.ndarray, k: int) -> np.ndarray:
    return _scan_all(queries, np.full(len(queries), -1, np.int32), points, k).indices


def _in_order(points: np.ndarray) -> Tiles:
    return Tiles.of(points, np.arange(len(points)) // _GROUP, -(-len(points) // _GROUP))


def _scan_all(queries: np.ndarray, own: np.ndarray, points: np.ndarray, k: int, progress: bool = False) -> Neighbors:
    tiles = _in_order(points)
    found = Neighbors(np.empty((len(own), k), np.int32), np.empty((len(own), k), np.float32))

    def search(span: slice) -> None:
        found.indices[span], found.distances[span] = _scan(queries[span], own[span], tiles, k)

    run_each(search, spans(len(own), _QUERIES), progress=progress)
    return found


def _scan(
    queries: np.ndarray, own: np.ndarray, tiles: Tiles, k: int, visits: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The k nearest of each query, other than `own`, in the groups it visits (by default, all)."""
    groups = len(tiles.starts) - 1
    if visits is None:
        order, visited = np.arange(groups), np.ones((groups, len(own)), bool)
    else:
        visited = np.zeros((groups, len(own)), bool)
        visited[visits, np.arange(len(own))[:, None]] = True
        # The likeliest groups go first, so that later candidates fail at once.
        promise = np.bincount(visits.ravel(), np.tile(1 / np.arange(1, visits.shape[1] + 1), len(own)), groups)
        order = np.argsort(-promise, kind="stable")[: np.count_nonzero(promise)]
    indices, squares = np.full((len(own), k), -1, np.int32), np.full((len(own), k), np.inf, np.float32)
    queries = np.array(queries, np.float32, order="C")
    _keep_nearest(queries, own, *tiles, order, visited, np.empty(TILE, np.float32), indices, squares)
    return indices, np.sqrt(squares)


@kernel
def _keep_nearest(
    queries: np.ndarray, own: np.ndarray, points: np.ndarray, cells: np.ndarray, starts: np.ndarray,
    order: np.ndarray, visited: np.ndarray, scratch: np.ndarray, indices: np.ndarray, squares: np.ndarray,
) -> None:  # fmt: skip
    last, one = np.uint64(indices.shape[1] - 1), np.uint64(1)
    for group in order:
        for query in range(len(queries)):
            if not visited[group, query]:
                continue
            worst = squares[query, last]
            for tile in range(starts[group], starts[group + 1]):
                first, second = squared_distances(queries, query, points, tile)
                if not (any_below(first, splat(worst)) | any_below(second, splat(worst))):
                    continue
                store(scratch, 0, first)
                store(scratch, WIDTH, second)
                for place in range(TILE):
                    square = scratch[place]
                    if square < worst and cells[tile, place] != own[query]:
                        at = last
                        while at > 0 and squares[query, at - one] > square:
                            squares[query, at], indices[query, at] = (
                                squares[query, at - one],
                                indices[query, at - one],
                            )
                            at -= one
                        squares[query, at], indices[query, at] = square, cells[tile, place]
                        worst = squares[query, last]
