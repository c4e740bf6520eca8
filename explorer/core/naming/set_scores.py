"""Gene sets: a score for each cell, and how much more a set varies together than random ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.core.parallel import each
from explorer.core.preprocess.normalize import Expression
from explorer.core.preprocess.variable_genes import gene_moments

FEWEST_GENES = 3
_BINS = 24
_MOST_CELLS, _MOST_GENES = 2000, 1000  # that the ranking looks at; of one set
_RANDOM_SETS, _STEPS = 30, 12


def set_scores(expression: Expression, sets: Sequence[np.ndarray], means: np.ndarray | None = None) -> np.ndarray:
    """Cells by sets: the mean of a set's expressed genes, less that of all others of like abundance.

    That is Seurat's AddModuleScore, with all the other genes of each bin and not a random draw of them.
    """
    means = gene_moments(expression)[0] if means is None else means
    seen = np.flatnonzero(means > 0)
    members, bins = [genes[seen] for genes in sets], _bins(means[seen])
    controls, weights = ~np.any(members, axis=0), np.zeros((expression.genes, len(sets)), np.float32)
    for place, own in enumerate(members):
        in_bin = np.bincount(bins[own], minlength=_BINS) / np.maximum(np.bincount(bins, controls, _BINS), 1)
        weights[seen, place] = (own - controls * in_bin[bins]) / max(own.sum(), 1)
    return np.vstack(list(expression.each(lambda rows: rows.to_scipy(expression.genes) @ weights)))


def overdispersion(expression: Expression, sets: Sequence[np.ndarray], seed: int) -> np.ndarray:
    """After PAGODA (Fan et al. 2016, Nature Methods 13:241): each set's first component against random sets'.

    A row for each set: its genes that are expressed, the ratio of the variances, and its z-score. NaN for too few.
    """
    rng = np.random.default_rng(seed)
    some = expression.take(np.sort(rng.permutation(expression.cells)[:_MOST_CELLS]))
    mean, variance = gene_moments(some)
    seen = np.flatnonzero(variance > 1e-8)
    # Scaled by the usual variance at their abundance, strong and weak genes have like chances.
    bins = _bins(mean[seen])
    usual = np.array([np.median(variance[seen][bins == own]) if own in bins else 1 for own in range(_BINS)])[bins]
    values = some.read(slice(None), seen).to_scipy(len(seen)).T.tocsr()
    scale, centre = (1 / np.sqrt(usual * some.cells)).astype(np.float32), mean[seen].astype(np.float32)

    def log_first(genes: np.ndarray) -> float:
        block = (values[genes].toarray() - centre[genes, None]) * scale[genes, None]
        axis = np.linalg.norm(block, axis=1)
        for _ in range(_STEPS):
            axis = block @ (axis / np.linalg.norm(axis) @ block)
        return float(np.log(np.linalg.norm(axis)))

    own = [rng.permutation(np.flatnonzero(np.isin(seen, genes)))[:_MOST_GENES] for genes in sets]
    sizes, found = np.array(list(map(len, own))), np.full((len(sets), 3), np.nan)
    found[:, 0] = [np.isin(genes, seen).sum() for genes in sets]
    if (usable := np.flatnonzero(sizes >= FEWEST_GENES)).size:
        ladder = np.unique(np.geomspace(sizes[usable].min(), sizes.max(), 7).round().astype(int))
        draws = [rng.choice(len(seen), size, replace=False) for size in ladder for _ in range(_RANDOM_SETS)]
        tested: list[Any] = draws + [own[place] for place in usable.tolist()]
        logs = np.array(list(each(log_first, tested, progress=True)))
        chance = logs[: len(draws)].reshape(len(ladder), -1)
        middle, spread = (
            np.interp(np.log(sizes[usable]), np.log(ladder), f(chance, axis=1)) for f in (np.mean, np.std)
        )
        excess = logs[len(draws) :] - middle
        found[usable, 1:] = np.column_stack([np.exp(excess), excess / np.maximum(spread, 1e-3)])
    return found


def _bins(means: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(means, kind="stable")) * _BINS // len(means)
