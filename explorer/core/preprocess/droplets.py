"""Which barcodes of an unfiltered matrix are cells, from their total counts."""

import numpy as np

_SHALLOWEST_CELLS = 200  # counts of the large cells; below that, nothing stands out from the droplets
_LARGEST_PLATE = 384  # droplets come in far greater numbers
_EMPTY, _EMPTY_SHARE = 100, 1 / 3
_SMOOTHING = 0.08  # in orders of magnitude


def may_be_unfiltered(detected: np.ndarray) -> bool:
    """A barcode has no fewer counts than genes, so these can rule it out before the counts are summed."""
    return len(detected) > _LARGEST_PLATE and bool(np.mean(detected <= _EMPTY) >= _EMPTY_SHARE)


def least_counts(totals: np.ndarray) -> int:
    """The total at the valley between empty droplets and cells, or 0 if the matrix is filtered already.

    It is unfiltered if a third of its barcodes have under a hundredth of a large cell's counts, and under 100.
    """
    large = _large_cell(np.sort(totals)[::-1]) if may_be_unfiltered(totals) else 0
    if large < _SHALLOWEST_CELLS or np.mean(totals <= min(large / 100, _EMPTY)) < _EMPTY_SHARE:
        return 0
    counts, edges = np.histogram(np.log10(totals[totals > 0]), 400, (0, np.log10(large)))
    levels = np.log10(large) + np.linspace(-2, -1, 101)
    density = np.exp(-0.5 * ((levels[:, None] - edges[1:]) / _SMOOTHING) ** 2) @ counts
    start = density.argmax() if density.max() > density[-1] else 0  # above the droplets' own peak
    return int(np.ceil(10 ** levels[start + density[start:].argmin()]))


def _large_cell(descending: np.ndarray) -> float:
    """The 99th percentile of those barcodes that have at least a tenth of it, as in Cell Ranger's OrdMag."""
    rank = 3  # a few giants must not set the scale
    while (lower := np.count_nonzero(descending >= max(descending[rank] / 10, 1)) // 100) > rank:
        rank = int(lower)
    return float(descending[rank])
