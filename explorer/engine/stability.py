"""The same clustering again, of cells drawn with replacement or of thinned counts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.matrix import Matrix
from explorer.core.preprocess import qc
from explorer.core.preprocess.normalize import Expression
from explorer.core.preprocess.pca import Components
from explorer.core.validate.stability import DRAWS, Stability, draw, thinned
from explorer.engine.clustering import Clustering
from explorer.engine.stage import Stage


@dataclass(frozen=True, eq=False)
class _Drawn(Clustering):
    """As in bluster, the genes and the components are not found again."""

    number: int

    @cached_property
    def _whole(self) -> Clustering:
        return Clustering(self.data, self.settings)

    @cached_property
    def genes(self) -> Stage[np.ndarray]:
        return self._whole.genes

    @cached_property
    def expression(self) -> Stage[Expression]:
        which = self.settings.seed, self.number
        return Stage("Drawing cells", lambda own: own.take(draw(own.cells, *which)), (self._whole.expression,), which)

    @cached_property
    def components(self) -> Stage[Components]:
        which = self.settings.seed, self.number

        def take(pcs: Components) -> Components:
            return replace(pcs, scores=pcs.scores[draw(len(pcs.scores), *which)])

        return Stage("Drawing cells", take, (self._whole.components,), which)


@dataclass(frozen=True, eq=False)
class _Thinned(Clustering):
    """The same cells are kept. All that follows the counts is done again."""

    share: float

    @cached_property
    def expression(self) -> Stage[Expression]:
        data, step, which = self.data, self.settings.normalization, (self.share, self.settings.seed)
        counts = Stage("Thinning the counts", lambda: thinned(data.matrix, *which), (), (data.digest, which))

        def normalize(matrix: Matrix, kept: qc.KeptCells) -> Expression:
            return step.run(matrix, kept.rows, np.maximum(qc.measure(matrix, data.mitochondrial).total[kept.rows], 1))

        # Transient, or it would hold on to counts that the cache has let go.
        return Stage(step.label, normalize, (counts, self.kept), step, transient=True)


def bootstrap(whole: Clustering) -> Stage[Stability]:
    seed = whole.settings.seed

    def compare(original: Grouping, *again: Grouping) -> Stability:
        return Stability.of(original, [draw(len(original.codes), seed, number) for number in range(DRAWS)], again)

    again = (_Drawn(whole.data, whole.settings, number).clusters for number in range(DRAWS))
    return _refusal(whole) or Stage("Comparing the draws", compare, (whole.clusters, *again), on_disk=True, apart=1)


def thinning(whole: Clustering, share: float) -> Stage[Stability]:
    def compare(original: Grouping, again: Grouping) -> Stability:
        return Stability.of(original, [np.arange(len(original.codes))], [again])

    again = _Thinned(whole.data, whole.settings, share).clusters
    return _refusal(whole, of_counts=True) or Stage("Comparing depths", compare, (whole.clusters, again), on_disk=True)


def can_repeat(whole: Clustering) -> bool:
    return not (getattr(whole.settings.method, "voters", None) or whole.settings.reuse.reuse_labels)


def _refusal(whole: Clustering, of_counts: bool = False) -> Stage[Stability] | None:
    """A stage that says why not. What is taken from a file would seem perfectly stable."""
    reuse = whole.settings.reuse
    reasons = {
        "These clusters come from the file or from pins, so they cannot be made again.": not can_repeat(whole),
        "Thinning takes molecules away, and these data hold no counts.": of_counts and not whole.are_counts,
        "The components are the file's own, so thinned counts would not change them.": of_counts and reuse.reuse_pcs,
    }
    reason = next((reason for reason, holds in reasons.items() if holds), None)

    def refuse() -> Stability:
        raise Refusal(reason)

    return Stage("Checking", refuse, (), reason) if reason else None
