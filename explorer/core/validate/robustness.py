"""robin's procedure (Policastro et al. 2021, The R Journal 13:292): how far clusters move as the graph is rewired."""

from collections.abc import Sequence

import numpy as np

from explorer.core import memory
from explorer.core.cluster.method import Method
from explorer.core.compare.overlap import Overlap
from explorer.core.graph.graph import Graph
from explorer.core.graph.rewire import Rewirer
from explorer.core.grouping import Grouping
from explorer.core.parallel import THREADS, each

LEVELS = np.arange(13) / 20  # swap trials for each edge
REPLICATES = 10
_BYTES_AN_ENTRY, _MORE_FOR_A_THREAD = 10, 20
MEASURES = {
    "vi": ("VI", "Variation of information: what the old and the new clusters do not share."),
    "nmi": ("NMI", "One less the normalised mutual information: the share of information that was lost."),
    "split-join": ("Split-join", "Split-join: the share of cells that would have to move back."),
    "adjusted-rand": ("Rand", "Half of one less the adjusted Rand index, which counts pairs of cells."),
}


def distances(a: Grouping, b: Grouping) -> list[float]:
    """In the order of MEASURES, scaled as robin does; 0 for equal partitions."""
    overlap, cells = Overlap.of(a, b), len(a.codes)
    return [
        overlap.variation_of_information() / np.log2(cells),
        1 - overlap.normalized_mutual_information(),
        overlap.split_join() / (2 * cells),
        (1 - overlap.adjusted_rand()) / 2,
    ]


def replicate(graph: Graph, methods: Sequence[Method], before: Sequence[Grouping], seed: Sequence[int]) -> np.ndarray:
    """Methods by measures by levels. All methods get the same rewired graphs; level 0 is not measured."""
    memory.make_room(len(graph.indices) * (_BYTES_AN_ENTRY + _MORE_FOR_A_THREAD * min(THREADS, len(LEVELS))))
    rewired = Rewirer(graph)

    def at(level: int) -> list[list[float]]:
        rng = np.random.default_rng([*seed, level])
        changed, start = rewired(LEVELS[level], rng), int(rng.integers(2**31))
        return [distances(old, method.run(changed, start)) for method, old in zip(methods, before, strict=True)]

    found = np.zeros((len(methods), len(MEASURES), len(LEVELS)))
    slowest_first = range(len(LEVELS) - 1, 0, -1)  # so that the threads end together
    found[..., :0:-1] = np.stack(list(each(at, slowest_first, progress=True)), axis=-1)
    return found
