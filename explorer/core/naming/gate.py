"""Cells chosen by their values of a gene or two."""

from collections.abc import Mapping

import numpy as np

from explorer.core.markers.gene_index import GeneIndex

Range = tuple[float | None, float | None]  # above the first, and at most the second


def gated(index: GeneIndex, ranges: Mapping[int, Range]) -> np.ndarray:
    mask = np.ones(index.cells, bool)
    for gene, (low, high) in ranges.items():
        values = index.values(gene)
        mask &= (values > (-np.inf if low is None else low)) & (values <= (np.inf if high is None else high))
    return mask
