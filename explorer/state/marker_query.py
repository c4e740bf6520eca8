"""Whose markers are wanted, and against whom."""

from dataclasses import dataclass

import numpy as np

from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.markers import rank_tests
from explorer.core.markers.gene_index import GeneIndex
from explorer.core.markers.scores import Scores
from explorer.core.preprocess.pca import Components
from explorer.engine.stage import Stage
from explorer.state.colours import Coloured
from explorer.state.session import Partition, Selection

_SELECTION = "Selection"


@dataclass(frozen=True, eq=False)
class MarkerQuery:
    shown: Partition
    coloured: Coloured  # the clusters, with a free selection as one more
    groups: Stage[Grouping]
    group: int

    @classmethod
    def of(cls, shown: Partition, selection: Selection | None) -> "MarkerQuery":
        """With nothing selected, the first cluster."""
        clusters = shown.clusters
        if selection is None or selection.cluster is not None:
            return cls(shown, clusters, shown.pipeline.clusters, (selection and selection.cluster) or 0)
        if selection.mask.all():
            raise Refusal("All cells are selected, so there are none to compare them with.")
        codes = np.where(selection.mask, 0, clusters.groups.codes + 1)
        groups = Grouping(codes, (_SELECTION, *clusters.groups.names)).take(np.arange(len(codes)))
        slots = np.append(clusters.spare_slot, clusters.slots)[
            np.bincount(codes, minlength=len(clusters.groups) + 1) > 0
        ]
        stage = Stage("Selecting", lambda: groups, settings=(groups.digest, groups.names))
        return cls(shown, Coloured(clusters.title, groups, slots), stage, 0)

    def title(self, group: int) -> str:
        name = self.coloured.groups.names[group]
        return "the selection" if name == _SELECTION else f"cluster {name}"

    def nearest(self) -> Stage[int]:
        """The other group with the closest centroid."""

        def find(pcs: Components, groups: Grouping) -> int:
            centres = groups.means(pcs.scores)
            distances = np.linalg.norm(centres - centres[self.group], axis=1)
            distances[self.group] = np.inf
            return int(distances.argmin())

        return Stage("Finding the nearest cluster", find, (self.shown.pipeline.components, self.groups), self.group)

    def scores(self, against: int | None) -> Stage[Scores]:
        return self.shown.pipeline.markers(self.groups, len(self.coloured.groups), self.group, against)

    def p_values(self, against: int | None) -> tuple[Stage[np.ndarray], Stage[np.ndarray]]:
        """Adjusted: Wilcoxon's against the other cells, and Kruskal and Wallis's over all groups."""

        def wilcoxon(index: GeneIndex, groups: Grouping) -> np.ndarray:
            own = groups.codes == self.group
            return rank_tests.wilcoxon(index, own, ~own if against is None else groups.codes == against).adjusted()

        parents = self.shown.pipeline.gene_index, self.groups
        return (
            Stage("Testing genes", wilcoxon, parents, (self.group, against)),
            Stage(
                "Testing genes",
                lambda index, groups: rank_tests.kruskal_wallis(index, groups.codes).adjusted(),
                parents,
            ),
        )
