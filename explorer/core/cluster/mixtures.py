"""Each cluster is a Gaussian cloud in the components."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from explorer.core.cluster.method import Method, clamp_clusters, clusters_setting, repeatably
from explorer.core.declare import setting
from explorer.core.grouping import Grouping
from explorer.core.parallel import each

_COUNTS = (*range(1, 13), 14, 16, 18, 20, 22, 25, 28, 32)
_MOST_COMPONENTS = 30
_FLOOR = 0.01  # of the mean variance, added to each cloud's: none can then shrink onto a few cells


def _shape_setting(default: str | None) -> Any:
    return setting(
        str, default, "Cloud shape", "Freer shapes follow long or tilted clusters, and need more cells.",
        choices={"full": "Any ellipsoid", "tied": "One shape for all", "diag": "Along the axes", "spherical": "Round"},
    )  # fmt: skip


def _fit(model: Any, points: np.ndarray) -> Any:
    with repeatably():
        return model.set_params(reg_covar=_FLOOR * float(points.var(axis=0).mean())).fit(points)


@dataclass(frozen=True)
class GaussianMixture(Method):
    name = "gmm"
    label = "Gaussian mixture"
    library = "scikit-learn"
    family = "Mixture"
    input = "pcs"
    max_cells = 8000
    has_centres = True
    citation = "Fraley and Raftery 2002, Journal of the American Statistical Association 97:611"
    about = "Fits Gaussian clouds, by default as many as the BIC favours. A skewed or curved type takes several."

    clusters: int | None = clusters_setting()
    shape: str | None = _shape_setting(None)

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        return self.choose(data, _COUNTS, seed)

    def choose(self, data: np.ndarray, among: Sequence[int], seed: int) -> Grouping:
        from sklearn import mixture

        points = data.astype(np.float64)
        most, notes = clamp_clusters(self.clusters or max(1, len(points) // 10), len(np.unique(points, axis=0)))

        def fit(count: int, shape: str) -> tuple[float, np.ndarray]:
            model = mixture.GaussianMixture(count, covariance_type=shape, tol=1e-2, random_state=seed)
            return _fit(model.set_params(n_init=3 if self.clusters else 1), points).bic(points), model.predict(points)

        counts = [most] if self.clusters else [count for count in among if count <= most] or [most]
        tried = list(product(counts, [self.shape] if self.shape else ["tied", "full"]))
        fits = list(each(lambda model: fit(*model), tried, progress=True))
        best = int(np.argmin([bic for bic, _ in fits]))
        count, shape = tried[best]
        said = f"The BIC is best for {count} clouds with the shape “{self.settings()['shape'].said(shape)}”."
        return Grouping.by_size(fits[best][1], (*(notes if self.clusters else ()), *[said] * (len(tried) > 1)))


@dataclass(frozen=True)
class Dirichlet(Method):
    name = "dirichlet"
    label = "Dirichlet process"
    library = "scikit-learn"
    family = "Mixture"
    input = "pcs"
    max_cells = 8000
    citation = "Blei and Jordan 2006, Bayesian Analysis 1:121"
    about = "Offers up to 30 Gaussian clouds, and lets those that are not needed fade. It tends to keep too many."

    concentration: float = setting(
        float,
        1.0,
        "Concentration",
        "Higher values make further clusters cheaper.",
        bounds=(1e-6, 1e6),
        slider=(1, 100, 3),
    )
    shape: str = _shape_setting("diag")

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        from sklearn import mixture

        points = data.astype(np.float64)
        count = min(_MOST_COMPONENTS, len(np.unique(points, axis=0)), 1 + int(np.sqrt(len(points))))
        model = mixture.BayesianGaussianMixture(
            n_components=count, covariance_type=self.shape, weight_concentration_prior=self.concentration,
            max_iter=150, tol=1e-4 * len(points), random_state=seed,
        )  # fmt: skip
        return Grouping.by_size(_fit(model, points).predict(points))
