"""Whether two robustness curves differ. A curve is an array of replicates by levels."""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from explorer.core.cluster.method import repeatably
from explorer.core.validate.robustness import LEVELS
from explorer.core.validate.split_test import SIGNIFICANT


@dataclass(frozen=True)
class Difference:
    area_p: float
    tie: bool
    gp_log_bayes_factor: float
    interval_p: tuple[float, ...]
    interval_p_adjusted: tuple[float, ...]

    @classmethod
    def of(cls, a: np.ndarray, b: np.ndarray) -> "Difference":
        area_p = float(_swapped((areas(a) - areas(b))[:, None])[0, 0])
        return cls(area_p, area_p >= SIGNIFICANT, gaussian_process_test(a, b), *interval_test(a, b))


def differences(curves: list[np.ndarray]) -> dict[tuple[int, int], Difference]:
    return {(i, j): Difference.of(curves[i], curves[j]) for i, j in combinations(range(len(curves)), 2)}


def ranks(curves: list[np.ndarray], found: dict[tuple[int, int], Difference], clusters: list[int]) -> list[int | None]:
    """One more than the number of curves that are clearly lower. One cluster cannot move, so it has no rank."""
    decided = [pair for pair, own in found.items() if not own.tie and min(clusters[i] for i in pair) > 1]
    losers = [max(pair, key=lambda i: areas(curves[i]).mean()) for pair in decided]
    return [1 + losers.count(place) if count > 1 else None for place, count in enumerate(clusters)]


def areas(curve: np.ndarray) -> np.ndarray:
    """Under each replicate's natural spline. Their mean is the area under the mean curve."""
    from scipy.interpolate import CubicSpline

    return CubicSpline(LEVELS, curve, axis=1, bc_type="natural").integrate(0, LEVELS[-1])


def gaussian_process_test(a: np.ndarray, b: np.ndarray) -> float:
    """The log likelihood of a ratio that changes smoothly with the level, less that of mere noise."""
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    ratio = np.log2((a + 0.001) / (b + 0.001))
    if not (spread := ratio.std(ddof=1)):
        return 0
    ratio = (ratio - ratio.mean()) / spread
    noise, wide = float(np.clip(ratio.var(axis=0, ddof=1).mean(), 1e-4, 1 - 1e-4)), (1e-8, 1e6)
    smooth = kernels.ConstantKernel(1 - noise, wide) * kernels.RBF(np.sqrt(len(LEVELS)), wide)
    with repeatably():
        model = GaussianProcessRegressor(smooth + kernels.WhiteKernel(noise, wide))
        model.fit(np.tile(100 * LEVELS, len(a))[:, None], ratio.ravel())
    return float(model.log_marginal_likelihood_value_ + (np.square(ratio).sum() + ratio.size * np.log(2 * np.pi)) / 2)


def interval_test(a: np.ndarray, b: np.ndarray) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Pini and Vantini's p-values, raw and adjusted, for nine B-splines that lie along the curves."""
    from scipy.interpolate import make_lsq_spline

    places = np.arange(len(LEVELS), dtype=float)
    each_p = _swapped(make_lsq_spline(places, (a - b).T, np.pad(places[::2], 3, "edge")).c.T)
    count, adjusted = each_p.shape[1], each_p[0].copy()
    for start, length in product(range(count), range(2, count + 1)):
        run = np.arange(start, start + length) % count  # as in fdatest, runs wrap around
        combined = np.log(each_p[:, run]).sum(axis=1)
        adjusted[run] = np.maximum(adjusted[run], np.mean(combined <= combined[0] + 1e-9))
    return tuple(each_p[0].tolist()), tuple(adjusted.tolist())


def _swapped(gaps: np.ndarray) -> np.ndarray:
    """Each column's p-value under every way to swap replicates between the curves. The first row has no swap."""
    sizes = np.abs(np.array(list(product((1, -1), repeat=len(gaps)))) @ gaps)
    return np.column_stack([1 - np.searchsorted(np.sort(own), own - 1e-12) / len(own) for own in sizes.T])
