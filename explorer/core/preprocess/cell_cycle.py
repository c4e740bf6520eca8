"""Scores of the S and G2/M phases: their genes' mean, less that of genes of like abundance."""

from dataclasses import dataclass

import numpy as np

from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.naming.set_scores import set_scores
from explorer.core.preprocess.gene_sets import G2M_PHASE, S_PHASE, listed
from explorer.core.preprocess.normalize import Expression
from explorer.core.preprocess.variable_genes import gene_moments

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
    means = gene_moments(expression)[0]
    seen = np.flatnonzero(means > 0)
    if not can_score(members := tuple(genes[seen] for genes in sets)):
        raise Refusal("The cell cycle cannot be scored: too few of its genes are here under human or mouse symbols.")
    return CellCycle(set_scores(expression, sets, means), (int(members[0].sum()), int(members[1].sum())))
