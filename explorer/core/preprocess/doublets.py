"""Doublet scores, after Scrublet: how many of a cell's neighbours are sums of two random cells of its sample."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.declare import Step, setting
from explorer.core.graph.neighbors import neighbors_of
from explorer.core.grouping import Grouping
from explorer.core.matrix import Matrix
from explorer.core.parallel import each, spans
from explorer.core.preprocess.elbow import elbow
from explorer.core.preprocess.normalize import Expression, Normalization, Rows
from explorer.core.preprocess.pca import Pca, leading_axes
from explorer.core.preprocess.qc import KeptCells
from explorer.core.preprocess.variable_genes import VariableGenes, by_trend

FEWEST_CELLS = 50
_EXPECTED_RATE = 0.06
_SIMULATED_FOR_EACH = 2
_LARGEST_PART = 7000  # cells; a larger sample is scored in random parts, so that time grows in proportion
_SIMULATED_SHOWN = 2000
_TESTED_CELLS = 2500


@dataclass(frozen=True, eq=False)
class DoubletScores:
    cells: np.ndarray  # one for each row of the matrix; NaN if it was not scored
    simulated: np.ndarray


@dataclass(frozen=True)
class Doublets(Step):
    name = "doublets"
    label = "Scoring doublets"
    citation = "Wolock, Lopez and Klein 2019, Cell Systems 8:281"

    drop_doublets: bool = setting(
        bool, False, "Drop doublets", "Leave out the cells whose doublet score is over the limit."
    )
    doublet_limit: float = setting(
        float, 0.25, "Doublet limit", "A cell with a higher score is called a doublet.",
        bounds=(0.01, 1), slider=(0.05, 0.6, 0.025),
    )  # fmt: skip

    def run(self, kept: KeptCells, scores: DoubletScores) -> KeptCells:
        called = scores.cells[kept.rows] > self.doublet_limit
        note = f"{called.sum():,} cells with a doublet score over {self.doublet_limit:g} were dropped."
        return replace(kept, rows=kept.rows[~called], notes=(*kept.notes, note))


def doublet_scores(
    matrix: Matrix, rows: np.ndarray, totals: np.ndarray, samples: Grouping | None, seed: int
) -> DoubletScores:
    """`samples` is of the `rows`. Those with too few cells get no scores."""
    rng = np.random.default_rng(seed)
    scores, simulated = np.full(matrix.cells, np.nan, np.float32), [np.empty(0, np.float32)]
    for cells in samples.members() if samples else [np.arange(len(rows))]:
        if len(cells) >= FEWEST_CELLS:
            shuffled = rng.permutation(rows[cells])
            # Sums of two cells are less noisy than cells. In components of mere noise that would set them apart.
            tested = np.sort(shuffled[:_TESTED_CELLS])
            components = elbow(Pca(), *_variable(matrix, tested, totals[tested]), seed).suggested
            for part in np.array_split(shuffled, -(-len(cells) // _LARGEST_PART)):
                part.sort()
                found = _score(matrix, part, totals[part], components, rng)
                scores[part] = found[: len(part)]
                simulated.append(found[len(part) :])
    return DoubletScores(scores, np.concatenate(simulated))


def _variable(matrix: Matrix, rows: np.ndarray, totals: np.ndarray) -> tuple[Expression, np.ndarray]:
    expression = Normalization().run(matrix, rows, totals)
    return expression, VariableGenes().run(by_trend(expression))


def _score(
    matrix: Matrix, rows: np.ndarray, totals: np.ndarray, components: int, rng: np.random.Generator
) -> np.ndarray:
    """Of the cells, and then of some simulated doublets."""
    expression, genes = _variable(matrix, rows, totals)
    centred = Pca().prepare(expression, genes, None)
    axes = leading_axes(centred.gram, len(genes), min(components, len(genes)), rng)[1]
    counts = replace(expression, scale=np.zeros(len(rows))).read(slice(None), genes).to_scipy(len(genes))
    pairs = rng.integers(len(rows), size=(_SIMULATED_FOR_EACH * len(rows), 2))

    def summed(span: slice) -> Rows:
        first, second = pairs[span].T
        both = counts[first] + counts[second]
        scale = (totals.mean() / (totals[first] + totals[second])).astype(np.float32)
        both.data = np.log2(1 + both.data * np.repeat(scale, np.diff(both.indptr)))
        return Rows.of(both)

    points = replace(centred, chunks=[*centred.chunks, *each(summed, spans(len(pairs), 1000))]).project(axes)
    k = round(0.5 * np.sqrt(len(rows))) * (1 + _SIMULATED_FOR_EACH)
    scored = np.arange(min(len(points), len(rows) + _SIMULATED_SHOWN))
    among = (neighbors_of(scored, points, k).indices >= len(rows)).sum(axis=1)
    share = (among + 1) / (k + 2)
    doublet = share * _EXPECTED_RATE / _SIMULATED_FOR_EACH
    return (doublet / (doublet + (1 - share) * (1 - _EXPECTED_RATE))).astype(np.float32)
