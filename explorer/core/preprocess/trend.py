"""How a gene's variance depends on its mean, after scran's fitTrendVar."""

import numpy as np

MIN_FITTED = 20  # genes; fewer cannot show a trend
_MIN_MEAN = 0.1
_SPAN = 0.3
_ANCHORS = 100


def variance_trend(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The variance expected at each gene's mean: a parametric curve, corrected by LOWESS."""
    fitted = (mean >= _MIN_MEAN) & (variance > 1e-8)
    if len(np.unique(mean[fitted])) < MIN_FITTED:
        return np.zeros_like(mean)
    order = np.argsort(mean[fitted], kind="stable")
    x, y = mean[fitted][order], variance[fitted][order]
    weights = _inverse_density(x)
    curve = _fit_curve(x, y, weights, mean)
    anchors, smooth = lowess(x, np.log(y / curve[fitted][order]), weights, _SPAN)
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


def lowess(x: np.ndarray, y: np.ndarray, weights: np.ndarray, span: float) -> tuple[np.ndarray, np.ndarray]:
    """Robust local lines through sorted points. A window holds a share of the weight, not of the points."""
    anchors = np.linspace(x[0], x[-1], _ANCHORS)
    offset = x - anchors[:, None]
    near = np.empty_like(offset)
    for row, distance in zip(near, np.abs(offset), strict=True):
        order = np.argsort(distance, kind="stable")
        reach = np.searchsorted(weights[order].cumsum(), span * weights.sum())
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
