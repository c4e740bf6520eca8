from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.cluster.method import Method, clamp_clusters, clusters_setting, repeatably
from explorer.core.cluster.trace import Moment
from explorer.core.errors import Refusal
from explorer.core.graph.neighbors import nearest
from explorer.core.grouping import Grouping
from explorer.core.parallel import each

_STARTS = 10
_SAMPLE = 20_000  # cells on which the starts compete; the winner is then refined on all
_MOST_STEPS = 40
_START = "Some cells, far apart, become the centres (the best of ten starts). Each cell joins the nearest."
_ROUND = "Each centre moves to the mean of its cells. Then each cell joins the nearest centre again."
_END = "The centres have come to rest."


@dataclass(frozen=True)
class KMeans(Method):
    name = "kmeans"
    label = "k-means"
    library = "scikit-learn"
    family = "Partitioning"
    input = "pcs"
    needs_count = has_centres = True
    citation = "Lloyd 1982, IEEE Transactions on Information Theory 28:129"
    about = "Gives each cell to the nearest of k centres. It splits large or long groups and misses rare ones."

    clusters: int | None = clusters_setting()

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        best, notes = self._best_start(data, seed)
        if len(data) > _SAMPLE:
            best = fit_centres(data, best.n_clusters, init=best.cluster_centers_)
        return Grouping.by_size(best.labels_, notes)

    def _best_start(self, data: np.ndarray, seed: int) -> tuple[Any, tuple[str, ...]]:
        """The winner on a sample of the cells, and notes."""
        rng = np.random.default_rng(seed)
        sample = data[np.sort(rng.permutation(len(data))[:_SAMPLE])]
        count, notes = clamp_clusters(self.clusters, len(np.unique(sample, axis=0)))
        seeds = rng.integers(2**31, size=_STARTS)
        starts = each(lambda s: fit_centres(sample, count, random_state=s), seeds, progress=True)
        return min(starts, key=lambda model: model.inertia_), notes

    def trace(self, data: np.ndarray, seed: int) -> tuple[Moment, ...]:
        from sklearn.cluster import kmeans_plusplus

        if len(data) > _SAMPLE:
            raise Refusal(f"The steps of k-means are shown for up to {_SAMPLE:,} cells. Zoom into some.")
        best = self._best_start(data, seed)[0]
        first = kmeans_plusplus(data - data.mean(axis=0), best.n_clusters, random_state=best.random_state)[1]
        centre_of = np.full(len(data), -1)
        centre_of[first] = range(len(first))
        title, how, moments = "The start", _START, list[Moment]()
        for number in range(1, min(best.n_iter_, _MOST_STEPS) + 1):
            members = [data[centre_of == centre] for centre in np.unique(centre_of[centre_of >= 0])]
            labels = nearest(data, np.array([own.mean(axis=0) for own in members]), 1)[:, 0]
            moments.append(_moment(title, how, data, labels, centre_of))
            title, how, centre_of = f"Round {number}", _ROUND, labels
        return *moments, _moment("The end", _END, data, best.labels_, best.labels_)


def _moment(title: str, how: str, data: np.ndarray, labels: np.ndarray, centre_of: np.ndarray) -> Moment:
    groups = Grouping.by_size(labels)
    return Moment(title, how, groups, ("Sum of squares", within_squares(data, groups)), centre_of)


def within_squares(points: np.ndarray, clusters: Grouping) -> float:
    """Over the assigned cells."""
    squares = np.bincount(clusters.codes, np.einsum("ij,ij->i", points, points, dtype=np.float64))
    return float(
        max((squares - clusters.sizes * np.square(clusters.means(points)).sum(axis=1))[: clusters.count].sum(), 0)
    )


def fit_centres(points: np.ndarray, count: int, n_init: int = 1, **start: object) -> Any:
    from sklearn import cluster

    with repeatably():
        return cluster.KMeans(count, n_init=n_init, **start).fit(points)
