from dataclasses import dataclass
from itertools import combinations

import numpy as np

from explorer.core.cluster.published.steps import FAMILY, k_means, possible
from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.progress import report

_MOST_COMPONENTS = 50
_RIDGE = 0.05


@dataclass(frozen=True)
class PcaReduce(TreeMethod):
    name = "pcareduce"
    label = "pcaReduce"
    family = FAMILY
    input = "pcs"
    max_cells = 30_000
    citation = "after Žurauskienė and Yau 2016, BMC Bioinformatics 17:140"
    about = "From one cluster more than there are components, merges a pair and drops a component. Small ones go first."
    departures = "It runs once, on up to 50 of our components, with the best merge (method M); the graph picks the cut."

    def tree(self, data: np.ndarray, seed: int) -> Tree:
        points = data[:, :_MOST_COMPONENTS].astype(np.float64)
        labels = np.unique(k_means(points, possible(points.shape[1] + 1, points)[0], seed, 1), return_inverse=True)[1]
        clouds = {own: _Cloud.of(points[labels == own]) for own in range(labels.max() + 1)}
        merges: list[tuple[int, int]] = []
        while len(clouds) > 1:
            report()
            kept = points.shape[1] - len(merges)
            a, b = max(combinations(clouds, 2), key=lambda pair: _fit(clouds[pair[0]], clouds[pair[1]], kept))
            clouds[a] = clouds[a].joined(clouds.pop(b))
            merges.append((a, b))
        return Tree.of_merges(labels, merges, list(range(1, len(merges) + 1)))


@dataclass(frozen=True)
class _Cloud:
    size: int
    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray) -> "_Cloud":
        return cls(len(points), points.mean(axis=0), np.atleast_2d(np.cov(points.T, bias=True)))

    def joined(self, other: "_Cloud") -> "_Cloud":
        size, gap = self.size + other.size, other.mean - self.mean
        share = other.size / size
        within = (1 - share) * self.covariance + share * other.covariance
        return _Cloud(size, self.mean + share * gap, within + share * (1 - share) * np.outer(gap, gap))


def _fit(a: _Cloud, b: _Cloud, kept: int) -> float:
    """The log density of both clusters' cells under one Gaussian that has only their spread within."""
    both = a.joined(b)
    model = ((a.size * a.covariance + b.size * b.covariance) / both.size)[:kept, :kept] + _RIDGE * np.eye(kept)
    misfit = np.trace(np.linalg.solve(model, both.covariance[:kept, :kept]))
    return float(-both.size * (kept * np.log(2 * np.pi) + np.linalg.slogdet(model)[1] + misfit) / 2)
