"""Genes that vary more than others of their abundance, after scran's modelGeneVar."""

from dataclasses import dataclass

import numpy as np

from explorer.core.declare import Step, setting
from explorer.core.errors import Refusal
from explorer.core.parallel import kernel
from explorer.core.preprocess.normalize import Expression, Rows

_MIN_MEAN = 0.1
_MIN_FITTED = 20  # genes; fewer cannot show a trend
_SPAN = 0.3
_ANCHORS = 100


@dataclass(frozen=True, eq=False)
class GeneVariance:
    mean: np.ndarray
    total: np.ndarray
    technical: np.ndarray


def model_variance(expression: Expression) -> GeneVariance:
    def add_up(rows: Rows) -> np.ndarray:
        sums = np.zeros((expression.genes, 2))
        _add_moments(rows.indices, rows.values, sums)
        return sums

    cells = expression.cells
    sums, squares = sum(expression.each(add_up), np.zeros((expression.genes, 2))).T
    mean = sums / cells
    total = np.maximum(squares - sums * mean, 0) / (cells - 1)
    return GeneVariance(mean, total, _trend(mean, total))


@kernel
def _add_moments(genes: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    for e in range(len(genes)):
        value = np.float64(values[e])
        sums[genes[e], 0] += value
        sums[genes[e], 1] += value * value


@dataclass(frozen=True)
class VariableGenes(Step):
    name = "genes"
    label = "Finding variable genes"
    citation = "Lun, McCarthy and Marioni 2016, F1000Research 5:2122"

    genes: int = setting(
        int, 2000, "Variable genes", "How many of the most variable genes the clustering looks at.",
        bounds=(10, 20_000), slider=(250, 6000, 250),
    )  # fmt: skip

    def run(self, variance: GeneVariance) -> np.ndarray:
        varying = np.flatnonzero(variance.total > 1e-8)
        if len(varying) < 3:
            raise Refusal(f"The data are too sparse to cluster: only {len(varying)} genes differ between cells.")
        excess = (variance.total - variance.technical)[varying]
        return np.sort(varying[np.argsort(-excess, kind="stable")[: self.genes]])


def _trend(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The variance expected at each gene's mean: a parametric curve, corrected by LOWESS."""
    fitted = (mean >= _MIN_MEAN) & (variance > 1e-8)
    if len(np.unique(mean[fitted])) < _MIN_FITTED:
        return np.zeros_like(mean)
    order = np.argsort(mean[fitted], kind="stable")
    x, y = mean[fitted][order], variance[fitted][order]
    weights = _inverse_density(x)
    curve = _fit_curve(x, y, weights, mean)
    anchors, smooth = _lowess(x, np.log(y / curve[fitted][order]), weights)
    shape = curve * np.exp(np.interp(mean, anchors, smooth))
    return shape * _weighted_median(y / shape[fitted][order], weights)


def _inverse_density(x: np.ndarray) -> np.ndarray:
    """Weights that let the few abundant genes count as much as the many scarce ones."""
    spread = min(x.std(ddof=1), np.subtract(*np.percentile(x, [75, 25])) / 1.34) or x.std(ddof=1)
    counts, edges = np.histogram(x, 512)
    grid = (edges[1:] + edges[:-1]) / 2
    density = np.exp(-0.5 * ((grid[:, None] - grid) / (0.9 * spread * len(x) ** -0.2)) ** 2) @ counts
    weights = 1 / np.interp(x, grid, density)
    return weights / weights.mean()


def _fit_curve(x: np.ndarray, y: np.ndarray, weights: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Fit a m / (m^p + b), with a, b > 0 and p > 1."""
    from scipy.optimize import least_squares

    def curve(logs: np.ndarray, m: np.ndarray) -> np.ndarray:
        a, b, p = np.exp(logs)
        return a * m / (m ** (1 + p) + b)

    def residuals(logs: np.ndarray) -> np.ndarray:
        return np.sqrt(weights) * (curve(logs, x) - y)

    low = slice(max(2, min(100, len(x) // 10)))
    slope = x[low] @ y[low] / (x[low] @ x[low])
    starts = [np.log([b * slope, b, p]) for b in 2.0 ** np.arange(-5, 6) for p in (0.01, 0.3, 1, 3)]
    start = min(starts, key=lambda logs: np.square(residuals(logs)).sum())
    bounds = ([-np.inf, -20, -20], [np.inf, 20, 3])
    return curve(least_squares(residuals, start, bounds=bounds, ftol=1e-5, max_nfev=60).x, at)


def _lowess(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Robust local lines through sorted points. A window holds a share of the weight, not of the points."""
    anchors = np.linspace(x[0], x[-1], _ANCHORS)
    offset = x - anchors[:, None]
    near = np.empty_like(offset)
    for row, distance in zip(near, np.abs(offset), strict=True):
        order = np.argsort(distance, kind="stable")
        reach = np.searchsorted(weights[order].cumsum(), _SPAN * weights.sum())
        closeness = np.maximum(1 - (distance / (1.001 * distance[order[max(reach, 3)]] + 1e-12)) ** 3, 0)
        row[:] = closeness * closeness * closeness * weights
    by_offset, by_square = near * offset, near * offset * offset
    robust = np.ones_like(x)
    for _ in range(4):
        total = near @ robust
        centre, level = by_offset @ robust / total, near @ (robust * y) / total
        spread = by_square @ robust / total - centre**2
        slope = (by_offset @ (robust * y) / total - centre * level) / np.where(spread > 1e-10, spread, np.inf)
        smooth = level - slope * centre
        residual = np.abs(y - np.interp(x, anchors, smooth))
        scaled = residual / (6 * _weighted_median(residual, weights) + 1e-12)
        robust = np.maximum(1 - scaled**2, 1e-4) ** 2
    return anchors, smooth


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
