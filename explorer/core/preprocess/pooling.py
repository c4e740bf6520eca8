"""scran's size factors: pools of cells have few zeros, and their factors are solved back into the cells'."""

from dataclasses import dataclass

import numpy as np

from explorer.core.grouping import Grouping
from explorer.core.matrix import Matrix
from explorer.core.parallel import each, spans

LEAST_GROUP = 100
_POOLS = range(21, 102, 5)
_LARGEST_GROUP = 3000
_WEIGHT_OF_OWN_TOTAL = 1e-6  # just enough to make the solution unique


@dataclass(frozen=True, eq=False)
class SizeFactors:
    factors: np.ndarray
    notes: tuple[str, ...]


def pooled_factors(matrix: Matrix, rows: np.ndarray, totals: np.ndarray, groups: Grouping) -> SizeFactors:
    """Cells are pooled only within groups of similar ones. `totals` and `groups` are of the `rows`."""
    if len(rows) < _POOLS[0]:
        return SizeFactors(totals / totals.mean(), ("There are too few cells to pool, so library sizes were used.",))
    least_mean = 1 if np.median(totals) >= 100_000 else 0.1
    dealt = [(cells, -(-len(cells) // _LARGEST_GROUP)) for cells in groups.members()]
    parts = [cells[part::count] for cells, count in dealt for part in range(count)]
    found = list(each(lambda cells: _within(matrix, rows[cells], totals[cells], least_mean), parts, progress=True))
    base = max((profile for _, profile in found), key=np.count_nonzero)
    factors, failed = np.empty(len(rows)), 0
    for cells, (relative, profile) in zip(parts, found, strict=True):
        failed += int((relative <= 0).sum())
        usual = np.median(relative[relative > 0]) if (relative > 0).any() else 1 / profile.sum()
        factors[cells] = np.where(relative > 0, relative, usual) * totals[cells] * _ratio(profile, base, least_mean)
    notes = (f"{failed:,} cells got no positive pooled size factor, and were scaled by their totals.",) * bool(failed)
    return SizeFactors(factors / factors.mean(), notes)


def _within(matrix: Matrix, rows: np.ndarray, totals: np.ndarray, least_mean: float) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's factor for each of its counts, and the group's average cell."""
    order = np.argsort(totals, kind="stable")
    ring = np.concatenate([order[::2], order[1::2][::-1]])  # neighbours on it are alike in depth
    shares = matrix.rows(rows[ring]).multiply(1 / totals[ring, None]).tocsc()
    profile = np.asarray(shares.mean(axis=0)).ravel() * totals.mean()
    genes, cells = np.flatnonzero(profile >= least_mean), len(rows)
    if not len(genes):
        return np.zeros(cells), profile
    pools = [size for size in _POOLS if size <= cells] or [cells]
    running = np.zeros((cells + pools[-1], len(genes)), np.float32)
    running[1 : cells + 1] = shares[:, genes].multiply(1 / profile[genes]).astype(np.float32).toarray()
    running[cells + 1 :] = running[1 : pools[-1]]
    for row in range(1, len(running)):
        running[row] += running[row - 1]

    # A pool starts at every place on the ring, so the equations are circulant and Fourier's transform solves them.
    known: np.ndarray = _WEIGHT_OF_OWN_TOTAL * np.fft.rfft(np.full(cells, 1 / profile[genes].sum()))
    weight: np.ndarray = np.full(len(known), _WEIGHT_OF_OWN_TOTAL)
    for size in pools:
        medians = np.concatenate(
            [_medians(running[s.start + size : s.stop + size] - running[s]) for s in spans(cells, 64)]
        )
        window = np.fft.rfft(np.arange(cells) < size)
        known, weight = known + window * np.fft.rfft(medians), weight + np.abs(window) ** 2
    return np.fft.irfft(known / weight, cells)[np.argsort(ring)], profile


def _medians(rows: np.ndarray) -> np.ndarray:
    half = rows.shape[1] // 2
    rows.partition(half, axis=1)
    return (rows[:, half].astype(np.float64) + (rows[:, half] if rows.shape[1] % 2 else rows[:, :half].max(axis=1))) / 2


def _ratio(profile: np.ndarray, base: np.ndarray, least_mean: float) -> float:
    """How much deeper one group's average cell is than another's, by the genes that differ least."""
    sums = profile.sum(), base.sum()
    usable = (profile / sums[0] + base / sums[1]) / 2 * np.mean(sums) >= least_mean
    with np.errstate(divide="ignore"):
        ratio = np.median(profile[usable] / base[usable]) if usable.any() else 0
    return float(ratio if 0 < ratio < np.inf else sums[0] / sums[1])
