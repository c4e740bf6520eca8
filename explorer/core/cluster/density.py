"""Clusters as dense regions. DBSCAN and HDBSCAN leave the cells between them unassigned."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.cluster.method import Method, clamp_clusters, clusters_setting, distance_setting, repeatably
from explorer.core.declare import setting
from explorer.core.distances import MOST_CELLS
from explorer.core.grouping import Grouping
from explorer.core.progress import report

_PERCENTILES = (*range(20, 100, 5), 98, 100)
_NEIGHBORS = 10


def _core_setting() -> Any:
    return setting(
        int, 5, "Cells for a core", "A cell lies in a dense region if so many, itself among them, are close by.",
        bounds=(2, 500), slider=(2, 30),
    )  # fmt: skip


@dataclass(frozen=True)
class Dbscan(Method):
    name = "dbscan"
    label = "DBSCAN"
    library = "scikit-learn"
    family = "Density"
    input = "distances"
    max_cells = MOST_CELLS
    citation = "Ester, Kriegel, Sander and Xu 1996, Proceedings of KDD 96:226"
    about = "Links cells within one radius and leaves the rest out. No one radius suits types of unlike density."

    radius: float | None = setting(
        float, None, "Radius (% in cores)", "The radius is such that this share of cells lies in dense regions.",
        bounds=(1, 100), slider=(5, 100, 5),
    )  # fmt: skip
    core: int = _core_setting()
    distance: str = distance_setting()

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        from sklearn.cluster import DBSCAN

        core = min(self.core, len(data))
        reach = np.partition(data, core - 1, axis=1)[:, core - 1]
        near = np.argpartition(data, min(_NEIGHBORS, len(data) - 1), axis=1)[:, :_NEIGHBORS]

        def attempt(percentile: float) -> tuple[float, float, np.ndarray]:
            report()
            radius = max(float(np.percentile(reach, percentile)), 1e-12)
            labels = DBSCAN(radius, min_samples=core, metric="precomputed").fit(data).labels_
            together = ((labels[near] == labels[:, None]) & (labels >= 0)[:, None]).mean()
            return together - np.square(np.bincount(labels[labels >= 0]) / len(labels)).sum(), percentile, labels

        _, percentile, labels = max(map(attempt, [self.radius] if self.radius else _PERCENTILES), key=lambda a: a[:2])
        why = "" if self.radius else ", which keeps most neighbours together beyond chance"
        return Grouping.by_size(
            labels, (f"The radius is {np.percentile(reach, percentile):.3g} ({percentile:g}%){why}.",)
        )


@dataclass(frozen=True)
class Hdbscan(Method):
    name = "hdbscan"
    label = "HDBSCAN"
    library = "scikit-learn"
    family = "Density"
    input = "distances"
    max_cells = MOST_CELLS
    citation = "Campello, Moulavi and Sander 2013, Proceedings of PAKDD 2013:160"
    about = "Keeps the dense regions that last over many radii. It leaves many cells out, and joins types that touch."

    smallest: int | None = setting(
        int, None, "Smallest cluster",
        "Smaller dense regions are left unassigned; by default, a 200th of the cells it sees.",
        bounds=(2, 10_000), slider=(5, 100, 5),
    )  # fmt: skip
    core: int = _core_setting()
    distance: str = distance_setting()

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        from sklearn.cluster import HDBSCAN

        smallest, core = min(self.smallest or max(5, len(data) // 200), len(data)), min(self.core, len(data))
        with repeatably():
            model = HDBSCAN(smallest, core, metric="precomputed", copy=False).fit(data.astype(np.float64))
        return Grouping.by_size(np.maximum(model.labels_, -1))


@dataclass(frozen=True)
class DensityPeaks(Method):
    name = "density-peaks"
    label = "Density peaks"
    family = "Density"
    input = "distances"
    max_cells = MOST_CELLS
    needs_count = True
    citation = "Rodriguez and Laio 2014, Science 344:1492"
    about = "Centres are dense cells far from any denser; the rest follow uphill. A type without its own peak is lost."

    clusters: int | None = clusters_setting()
    distance: str = distance_setting()

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        count, notes = clamp_clusters(self.clusters, len(data))
        # Density from the nearest cells: in many dimensions, one kernel width leaves most cells with none.
        k = min(_NEIGHBORS, len(data) - 1)
        spacing = np.partition(data, k, axis=1)[:, : k + 1].mean(axis=1) + 1e-12
        order = np.argsort(spacing, kind="stable")
        uphill, gap = np.zeros(len(data), np.int64), np.full(len(data), np.inf)
        for place, cell in enumerate(order[1:], 1):
            uphill[cell] = order[data[cell, order[:place]].argmin()]
            gap[cell] = data[cell, uphill[cell]]
        labels = np.full(len(data), -1)
        labels[np.argsort(-gap / spacing, kind="stable")[:count]] = np.arange(count)
        for cell in order[labels[order] < 0]:
            labels[cell] = labels[uphill[cell]]
        return Grouping.by_size(labels, notes)
