"""Clusters that may be no cell type: one sample, dying cells, or doublets."""

from dataclasses import dataclass

import numpy as np

from explorer.core.compare.overlap import Overlap
from explorer.core.grouping import Grouping
from explorer.core.preprocess.qc import MEASURES, Quality, mad_limits

_ONE_SAMPLE, _BY_CHANCE = 0.9, 1e-3
_DYING_MADS, _DYING_FOLD, _DYING_PERCENT = 2, 1.5, 5
_DOUBLETS = 0.5


@dataclass(frozen=True, eq=False)
class ClusterQuality:
    medians: dict[str, np.ndarray]  # of each quality measure
    doublets: np.ndarray  # the share of cells that are called so; NaN if they were not scored
    flags: tuple[dict[str, str], ...]  # for each cluster, each flag's evidence


def shares(clusters: Grouping, groups: Grouping) -> np.ndarray:
    """Clusters by groups; rows sum to 1."""
    return Overlap.of(clusters, groups).counts.toarray() / clusters.sizes[:, None]


def assess(
    clusters: Grouping, quality: Quality, are_counts: bool, samples: Grouping | None, called: np.ndarray | None
) -> ClusterQuality:
    """All are of the same cells. `called` marks the doublets."""
    members = clusters.members()
    medians = {name: np.array([np.median(getattr(quality, name)[cells]) for cells in members]) for name in MEASURES}
    doublets = np.full(len(clusters), np.nan) if called is None else clusters.means(called[:, None]).ravel()
    flags: list[dict[str, str]] = [{} for _ in members]

    if samples and len(samples) > 1:
        made_of, overall = shares(clusters, samples), samples.sizes / len(samples.codes)
        evened = made_of / overall  # as if the samples were of one size
        for cluster, main in enumerate(evened.argmax(axis=1)):
            chance = overall[main] ** (made_of[cluster, main] * clusters.sizes[cluster])
            if (
                min(evened[cluster, main] / evened[cluster].sum(), made_of[cluster, main]) >= _ONE_SAMPLE
                and chance < _BY_CHANCE
            ):
                flags[cluster]["one sample"] = (
                    f"{made_of[cluster, main]:.0%} of its cells are from {samples.names[main]}"
                )

    mito, genes = medians["mito_percent"], medians["detected"]
    # Against the better half of the cells, since the dying can be many.
    healthy = quality.mito_percent[quality.detected >= np.median(quality.detected)]
    usual, limit = np.median(healthy), mad_limits(healthy, _DYING_MADS)[1]
    high = mito > max(limit if np.isfinite(limit) else 0, _DYING_FOLD * usual, _DYING_PERCENT)
    for cluster in np.flatnonzero(high & (genes < np.median(quality.detected)) & are_counts).tolist():
        flags[cluster]["dying cells"] = f"few genes, and {mito[cluster]:.0f}% mitochondrial counts against {usual:.0f}%"

    for cluster in np.flatnonzero(doublets >= _DOUBLETS).tolist():
        flags[cluster]["doublets"] = f"{doublets[cluster]:.0%} of its cells score as doublets"
    return ClusterQuality(medians, doublets, tuple(flags))
