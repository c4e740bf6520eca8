"""Points laid out so that one cell's distances to 32 others are computed at once."""

from typing import Any, NamedTuple

import numba
import numpy as np

from explorer.core.lanes import WIDTH, load, splat

TILE = 2 * WIDTH


class Tiles(NamedTuple):
    """Points in groups. Each group fills whole tiles; the spare places are never near anything."""

    points: np.ndarray  # tile, dimension, place
    cells: np.ndarray  # tile, place: the point's index, or -1
    starts: np.ndarray  # each group's first tile, then the number of tiles

    @classmethod
    def of(cls, points: np.ndarray, group: np.ndarray, groups: int) -> "Tiles":
        sizes = np.bincount(group, minlength=groups)
        starts = np.append(0, (-(-sizes // TILE)).cumsum())
        order = np.argsort(group, kind="stable")
        place = np.arange(len(points)) + np.repeat(starts[:-1] * TILE - (sizes.cumsum() - sizes), sizes)
        cells = np.full(starts[-1] * TILE, -1, np.int32)
        cells[place] = order
        padded = np.full((len(cells), points.shape[1]), np.inf, np.float32)
        padded[place] = points[order]
        tiled = padded.reshape(-1, TILE, points.shape[1]).transpose(0, 2, 1)
        return cls(np.ascontiguousarray(tiled), cells.reshape(-1, TILE), starts)


@numba.njit(inline="always")
def squared_distances(queries: np.ndarray, query: int, points: np.ndarray, tile: int) -> tuple[Any, Any]:
    """From one query to a tile's two halves. Differences, not dot products: close cells lose no digits."""
    dimensions = queries.shape[1]
    first = second = splat(np.float32(0))
    for d in range(dimensions):
        coordinate = splat(queries[np.uint64(query), np.uint64(d)])
        a = load(points, (tile * dimensions + d) * TILE) - coordinate
        b = load(points, (tile * dimensions + d) * TILE + WIDTH) - coordinate
        first, second = first + a * a, second + b * b
    return first, second
