"""Scores of the S and G2/M phases: their genes' mean, less that of genes of like abundance."""

from dataclasses import dataclass

import numpy as np

from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.preprocess.gene_sets import G2M_PHASE, S_PHASE, listed
from explorer.core.preprocess.normalize import Expression
from explorer.core.preprocess.variable_genes import gene_moments

_BINS = 24
_FEWEST_GENES = 5


@dataclass(frozen=True, eq=False)
class CellCycle:
    scores: np.ndarray  # cells by S and G2/M
    genes: tuple[int, int]  # how many of each list are expressed

    @property
    def phases(self) -> Grouping:
        codes = np.where(self.scores.max(axis=1) > 0, 1 + self.scores.argmax(axis=1), 0)
        return Grouping(codes.astype(np.int32), ("G1", "S", "G2/M"))


def phase_genes(names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return listed(S_PHASE, names), listed(G2M_PHASE, names)


def can_score(sets: tuple[np.ndarray, ...]) -> bool:
    return all(genes.sum() >= _FEWEST_GENES for genes in sets)


def cell_cycle(expression: Expression, sets: tuple[np.ndarray, np.ndarray]) -> CellCycle:
    """As Seurat's CellCycleScoring, but against all other genes of each bin, not a random draw of them."""
    means = gene_moments(expression)[0]
    seen = np.flatnonzero(means > 0)
    if not can_score(members := tuple(genes[seen] for genes in sets)):
        raise Refusal("The cell cycle cannot be scored: too few of its genes are here under human or mouse symbols.")
    bins = np.argsort(np.argsort(means[seen], kind="stable")) * _BINS // len(seen)
    controls = ~(members[0] | members[1])
    weights = np.zeros((expression.genes, 2), np.float32)
    for phase, own in enumerate(members):
        in_bin = np.bincount(bins[own], minlength=_BINS) / np.maximum(np.bincount(bins, controls, _BINS), 1)
        weights[seen, phase] = (own - controls * in_bin[bins]) / own.sum()
    scores = np.vstack(list(expression.each(lambda rows: rows.to_scipy(expression.genes) @ weights)))
    return CellCycle(scores, (int(members[0].sum()), int(members[1].sum())))
