"""Names for clusters, from lists of marker genes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.core.naming.gene_lists import GeneList

_WELL_DETECTED = 0.3  # of a cluster's cells; a gene that reaches this nowhere counts for less
_SPEAKS_FOR, _MISSING = 0.4, 0.2  # of the gene's range among the clusters
_LEAST_SCORE, _MOST = 0.4, 3


@dataclass(frozen=True)
class Suggestion:
    name: str
    score: float
    genes_for: tuple[str, ...]
    missing: tuple[str, ...]
    unexpected: tuple[str, ...]  # expressed, though the type should lack them


def suggest(
    mean: np.ndarray, detected: np.ndarray, clusters: int, lists: Sequence[GeneList],
    find: Callable[[str], int | None], names: np.ndarray,
) -> list[list[Suggestion]]:  # fmt: skip
    """The best few for each of the first clusters. The other rows of `mean` and `detected` only set the scale."""
    low = mean.min(axis=0) if len(mean) > 2 else np.zeros(mean.shape[1])
    level = (mean[:clusters] - low) / np.maximum(mean.max(axis=0) - low, 1e-9)
    level *= np.minimum(detected.max(axis=0) / _WELL_DETECTED, 1)
    found: list[list[Suggestion]] = [[] for _ in range(clusters)]
    for own in lists:
        up, down = (
            np.array(list(dict.fromkeys(g for name in given if (g := find(name)) is not None)), int)
            for given in (own.genes, own.absent)
        )
        if len(up) < min(2, len(own.genes)) or not len(up):
            continue
        # Genes that the data lack may have been filtered out as unexpressed, so few hits do not make a full score.
        scores = level[:, up].sum(axis=1) / max(len(up), 0.75 * len(own.genes))
        scores -= level[:, down].max(axis=1, initial=0) / 2
        for cluster in np.flatnonzero(scores >= _LEAST_SCORE).tolist():
            here, ordered = level[cluster], up[np.argsort(-level[cluster, up], kind="stable")]
            parts = ordered[here[ordered] >= _SPEAKS_FOR], up[here[up] < _MISSING], down[here[down] >= _SPEAKS_FOR]
            found[cluster].append(Suggestion(own.name, float(scores[cluster]), *(tuple(names[g]) for g in parts)))
    return [sorted(own, key=lambda suggestion: -suggestion.score)[:_MOST] for own in found]
