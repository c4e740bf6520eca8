"""Which clusters lie next to which."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from explorer.core.grouping import Grouping

_MOST_CELLS = 50_000  # whose neighbours are counted
_TOUCHING = 0.002  # the share of the smaller cluster's neighbours that must lie in the other
_CUTS = np.linspace(0.2, 0.8, 7)  # of a cluster's cells, along its length
_LONG = 0.1  # the share of its links that cross such a cut; in a round cloud it is twice that
_NECK = 0.4


def nearest_pairs(centres: np.ndarray) -> list[tuple[int, int]]:
    """Each cluster, and the one with the nearest centre."""
    from scipy.spatial.distance import pdist, squareform

    if len(centres) < 2:
        return []
    return list(
        enumerate((squareform(pdist(centres)) + np.diag(np.full(len(centres), np.inf))).argmin(axis=1).tolist())
    )


def touching_pairs(neighbors: np.ndarray, groups: Grouping) -> list[tuple[int, int]]:
    """The pairs with the widest common borders that suffice to connect all clusters that touch."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    step, count = -(-len(neighbors) // _MOST_CELLS), groups.count
    there = groups.codes[neighbors[::step]]
    here = np.broadcast_to(groups.codes[::step, None], there.shape)
    across = (here != there) & (here < count) & (there < count)
    links = sparse.coo_matrix((np.ones(across.sum()), (here[across], there[across])), (count, count))
    links = (links + links.T).tocoo()
    shares = step * links.data / (2 * neighbors.shape[1] * np.minimum(groups.sizes[links.row], groups.sizes[links.col]))
    wide = shares >= _TOUCHING
    tree = minimum_spanning_tree(
        sparse.coo_matrix((1 / links.data[wide], (links.row[wide], links.col[wide])), links.shape)
    )
    return list(zip(*(own.tolist() for own in tree.nonzero()), strict=True))


def has_no_neck(points: np.ndarray, neighbors: np.ndarray, codes: np.ndarray, sides: Sequence[np.ndarray]) -> bool:
    """Whether two clusters are stretches of one path: long, and hardly narrower where they meet than elsewhere.

    Seen along one axis, a path that winds piles up at its turns, with valleys between. A width is counted
    in links to neighbours, which no turn changes. `sides` are cells of the one and of the other.
    """
    near = [neighbors[cells] for cells in sides]
    border = sum(np.count_nonzero(codes[own] == codes[other[0]]) for own, other in zip(near, sides[::-1], strict=True))
    if border < _TOUCHING * min(own.size for own in near):
        return False
    widths = []
    for cells, own in zip(sides, near, strict=True):
        length = np.linalg.eigh(np.atleast_2d(np.cov(points[cells].T))).eigenvectors[:, -1]
        places, within = points @ length.astype(points.dtype), codes[own] == codes[cells[0]]
        here, there = places[cells, None], places[own]
        crossing = [np.count_nonzero(within & ((here < cut) != (there < cut))) for cut in np.quantile(here, _CUTS)]
        widths.append(sorted(crossing)[1])  # the narrowest may be a gap within the cluster
    is_long = any(width < _LONG * own.size for width, own in zip(widths, near, strict=True))
    return bool(is_long and border >= _NECK * max(widths))


def joined(count: int, pairs: list[tuple[int, int]]) -> np.ndarray:
    """For each cluster, a number that it shares with all to which a chain of these pairs leads."""
    from scipy.sparse.csgraph import connected_components

    ends = np.array(pairs, int).reshape(-1, 2).T
    return np.asarray(
        connected_components(sparse.coo_matrix((np.ones(len(pairs)), tuple(ends)), (count, count)), False)[1]
    )
