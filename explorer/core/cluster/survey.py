"""A quick pass over the resolutions, which suggests one to start from."""

from dataclasses import dataclass

import numpy as np

from explorer.core.compare.splits import stable_runs
from explorer.core.graph.graph import Graph
from explorer.core.graph.modularity import coarsened, leiden
from explorer.core.grouping import Grouping
from explorer.core.parallel import each
from explorer.core.validate.links import modularity

_DECADE = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)  # even steps on a log scale, in round numbers
_MOST_NODES = 5000
_USUAL = 0.5  # within a range of equal partitions, the nearest to this is taken
_LASTING = 6  # stops, which span a threefold range
_NEAR_IF_LASTING, _NEAR = 0.85, 0.96  # of the highest modularity


def log_stops(low: float, high: float) -> tuple[float, ...]:
    stops = (float(f"{step}e{power}") for power in range(-6, 3) for step in _DECADE)
    return tuple(stop for stop in stops if low <= stop <= high)


STOPS = log_stops(0.02, 5)


@dataclass(frozen=True)
class Survey:
    suggested: float
    stable: tuple[float, ...]  # the stops at which the clusters hardly change
    density: float  # the mean weight between two cells

    @classmethod
    def of(cls, graph: Graph, seed: int) -> "Survey":
        """The finest partition that lasts; failing that, the coarsest that has nearly all the modularity on offer."""
        small = coarsened(graph, _MOST_NODES, seed)
        levels = tuple(each(lambda stop: Grouping.by_size(leiden(small, stop, seed)), STOPS))
        scores, runs = np.array([modularity(small, level) for level in levels]), stable_runs(levels)
        lasting = [
            int(np.clip(STOPS.index(_USUAL), first + 1, last - 1))
            for first, last in runs
            if last - first + 1 >= _LASTING and scores[first] >= _NEAR_IF_LASTING * scores.max()
        ]
        chosen = lasting[-1] if lasting else int(np.argmax(scores >= _NEAR * scores.max()))
        stable = tuple(stop for first, last in runs for stop in STOPS[first : last + 1])
        return cls(STOPS[chosen], stable, float(graph.strength.sum()) / graph.nodes**2)
