"""Graph methods with a resolution, which can also be asked for a number of clusters."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.cluster.method import Method, clamp_clusters, clusters_setting
from explorer.core.cluster.survey import STOPS, Survey
from explorer.core.cluster.trace import Moment
from explorer.core.declare import setting
from explorer.core.errors import Refusal
from explorer.core.graph.graph import Graph
from explorer.core.graph.modularity import Watch, merge_down
from explorer.core.grouping import Grouping

_HALVINGS = 7
_STEPS = {
    "move": "Each cell began alone, and moved to the neighbouring group that gained most, until none wanted to.",
    "merge": "Each group of the last step became one node, and these moved in the same way.",
    "refine": "Within each group, cells are joined afresh, and only along edges. These parts go on to the next level.",
    "end": "The levels were gone through once more, so that smaller groups and single cells could still change sides.",
}


@dataclass(frozen=True)
class ResolutionMethod(Method):
    input = "graph"
    family = "Graph"

    resolution: float | None = setting(
        float, None, "Resolution",
        "Higher values give more, smaller clusters; none is the right one. By default the data suggest a start.",
        bounds=(1e-6, 1000), slider=(1, 2),
    )  # fmt: skip
    clusters: int | None = clusters_setting()

    @property
    def stops(self) -> tuple[float, ...]:
        return STOPS

    @property
    def lacks_resolution(self) -> bool:
        return self.resolution is None and self.clusters is None

    def following(self, survey: Survey) -> "ResolutionMethod":
        return replace(self, resolution=survey.suggested) if self.lacks_resolution else self

    def divide(self, graph: Graph, resolution: float, seed: int, watch: Watch | None = None) -> np.ndarray:
        """Labels from 0 up, without gaps."""
        raise NotImplementedError

    def trace(self, data: Graph, seed: int) -> tuple[Moment, ...]:
        if self.resolution is None or self.clusters or self.implemented_by:
            raise Refusal("The steps are shown for a resolution and our own modularity. Press Automatic k.")
        moments, level = list[Moment](), 0

        def watch(step: str, labels: np.ndarray) -> None:
            nonlocal level
            level += step == "move"
            how = _STEPS["merge" if step == "move" and level > 1 else step]
            moments.append(Moment.in_graph(f"Level {level}{', refined' * (step == 'refine')}", how, data, labels))

        labels = self.divide(data, self.resolution, seed, watch)
        return *moments, Moment.in_graph("The end", _STEPS["end"], data, labels)

    def run(self, data: Graph, seed: int) -> Grouping:
        if self.clusters is None:
            if self.resolution is None:
                return self.following(Survey.of(data, seed)).run(data, seed)
            return Grouping.by_size(self.divide(data, self.resolution, seed))
        count, notes = clamp_clusters(self.clusters, data.nodes)
        resolution, labels = self._search(data, count, seed)
        note = f"Resolution {resolution:.3g} gave {labels.max() + 1} clusters"
        if labels.max() >= count:
            note += f"; the smallest were merged into their nearest to leave {count}"
            labels = merge_down(data, labels, count)
        return Grouping.by_size(labels, (*notes, f"{note}."))

    def _search(self, graph: Graph, count: int, seed: int) -> tuple[float, np.ndarray]:
        """A resolution that gives `count` clusters or, if the count jumps past it, the fewest above."""
        low, high = 0.0, np.inf
        resolution = self.stops[len(self.stops) * 2 // 3]
        best: tuple[float, np.ndarray] | None = None
        halvings = 0
        while True:
            labels = self.divide(graph, resolution, seed)
            if labels.max() + 1 < count:
                low = resolution
            else:
                high = resolution
                if best is None or labels.max() <= best[1].max():
                    best = resolution, labels
            if best is None:
                resolution *= 4
                continue
            halvings += 1
            if best[1].max() + 1 == count or halvings > _HALVINGS:
                return best
            resolution = float(np.sqrt(low * high)) if low else high / 4
