"""Questions about places on a map."""

import numpy as np

from explorer.core.grouping import Grouping

_LABEL_CELLS = 8000
_LABEL_GRID = 10


def fit_square(xy: np.ndarray) -> np.ndarray:
    """Centre the map and scale it, without stretching, to reach from -1 to 1."""
    low, high = (np.array([extreme(column) for column in xy.T]) for extreme in (np.min, np.max))
    return ((xy - (low + high) / 2) / max((high - low).max() / 2, 1e-30)).astype(np.float32, copy=False)


def inside(xy: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Which points a polygon encloses, by the even-odd rule. Each edge meets only the points at its height."""
    order = np.argsort(xy[:, 1])
    x, y = xy[order].astype(np.float64).T.copy()
    odd = np.zeros(len(xy), bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            level = slice(*np.searchsorted(y, sorted([y0, y1])))
            odd[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    mask = np.empty_like(odd)
    mask[order] = odd
    return mask


def label_places(xy: np.ndarray, groups: Grouping, labelled: np.ndarray) -> np.ndarray:
    """For some groups, the middle of their densest part: a centroid can lie between two islands."""
    place = np.full(len(groups), -1)
    place[labelled] = np.arange(len(labelled))
    # On large data take every n-th cell, and all cells of the groups that this would thin too far.
    step = max(1, len(xy) // _LABEL_CELLS)
    cells = np.arange(0, len(xy), step)
    rare = (np.bincount(groups.codes[cells], minlength=len(groups)) < 5) & (place >= 0)
    if step > 1 and rare.any():
        cells = np.append(cells, np.flatnonzero(rare[groups.codes]))
    cells = cells[place[groups.codes[cells]] >= 0]
    group, points = place[groups.codes[cells]], xy[cells]

    square = np.clip((points + 1) * _LABEL_GRID / 2, 0, _LABEL_GRID - 1).astype(int) @ [_LABEL_GRID, 1]
    counts = np.bincount(group * _LABEL_GRID**2 + square, minlength=len(labelled) * _LABEL_GRID**2)
    weights = (square == counts.reshape(len(labelled), -1).argmax(axis=1)[group]).astype(float)
    for _ in range(4):
        sums = np.column_stack([np.bincount(group, weights * axis) for axis in points.T])
        centres = sums / np.bincount(group, weights)[:, None]
        offsets = points - centres[group]
        weights = (np.einsum("ij,ij->i", offsets, offsets) < 0.3**2).astype(float)
    return centres
