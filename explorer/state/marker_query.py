"""Whose markers are wanted, and against whom."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from explorer.core.colours import Coloured
from explorer.core.errors import Refusal
from explorer.core.grouping import UNASSIGNED, Grouping
from explorer.core.markers.gene_index import GeneIndex
from explorer.core.markers.profiles import Profiles, profiles
from explorer.core.markers.rank_tests import kruskal_wallis, wilcoxon
from explorer.core.markers.scores import Scores
from explorer.core.preprocess.pca import Components
from explorer.engine.stage import Stage
from explorer.state.shown import Partition, Selection

T = TypeVar("T")

_SELECTION, _HELD = "Selection", "Held"


@dataclass(frozen=True, eq=False)
class MarkerQuery:
    shown: Partition
    coloured: Coloured  # the clusters, with a free selection as one more
    group: int
    shared: int = 0  # cells that are both selected and held, and so on neither side

    @classmethod
    def between(cls, shown: Partition, selection: Selection, held: Selection) -> "MarkerQuery":
        own, other = selection.mask & ~held.mask, held.mask & ~selection.mask
        if not (own.any() and other.any()):
            raise Refusal("Now select other cells, to see the genes that tell them from the held ones.")
        groups = Grouping(np.select([own, other], [0, 1], 2), (_SELECTION, _HELD, UNASSIGNED)).take(np.arange(len(own)))
        return cls(shown, Coloured.of("", groups), 0, int((selection.mask & held.mask).sum()))

    @classmethod
    def of(cls, shown: Partition, selection: Selection | None) -> "MarkerQuery":
        """With nothing selected, the first cluster."""
        clusters = shown.clusters
        if selection and selection.cluster == clusters.groups.count:
            raise Refusal("Unassigned cells are no cluster, and have no markers. Lasso some of them to compare those.")
        if selection is None or selection.cluster is not None:
            return cls(shown, clusters, (selection and selection.cluster) or 0)
        if selection.mask.all():
            raise Refusal("All cells are selected, so there are none to compare them with.")
        codes = np.where(selection.mask, 0, clusters.groups.codes + 1)
        groups = Grouping(codes, (_SELECTION, *clusters.groups.names)).take(np.arange(len(codes)))
        slots = np.append(clusters.spare_slot, clusters.slots)[
            np.bincount(codes, minlength=len(clusters.groups) + 1) > 0
        ]
        return cls(shown, Coloured(clusters.title, groups, slots), 0)

    @property
    def groups(self) -> Grouping:
        return self.coloured.groups

    def title(self, group: int) -> str:
        name = self.groups.names[group]
        return {_SELECTION: "the selection", _HELD: "the held cells"}.get(name, f"cluster {self.coloured.label(group)}")

    def nearest(self) -> Stage[int]:
        """The other group with the closest centroid."""

        def find(pcs: Components) -> int:
            centres = self.groups.means(pcs.scores)
            distances = np.linalg.norm(centres - centres[self.group], axis=1)
            distances[self.group] = distances[self.groups.count :] = np.inf
            return int(distances.argmin())

        return Stage("Finding the nearest cluster", find, (self.shown.pipeline.components,), (self.groups, self.group))

    def scores(self, against: int | None) -> Stage[Scores]:
        return self.shown.pipeline.markers(self.groups, self.group, against)

    def profiles(self, genes: list[int]) -> Stage[Profiles]:
        return self._from_genes(lambda index: profiles(index, self.groups, genes), "profiles", genes)

    def p_values(self, against: int | None) -> tuple[Stage[np.ndarray], Stage[np.ndarray]]:
        """Adjusted: Wilcoxon's against the other cells, and Kruskal and Wallis's over all groups."""
        codes = np.where(self.groups.codes < self.groups.count, self.groups.codes, -1)
        own = codes == self.group
        others = ~own & (codes >= 0) if against is None else codes == against
        return (
            self._from_genes(lambda index: wilcoxon(index, own, others).adjusted(), "wilcoxon", self.group, against),
            self._from_genes(lambda index: kruskal_wallis(index, codes).adjusted(), "kruskal"),
        )

    def _from_genes(self, compute: Callable[[GeneIndex], T], *settings: object) -> Stage[T]:
        return Stage("Going through the genes", compute, (self.shown.pipeline.gene_index,), (self.groups, settings))
