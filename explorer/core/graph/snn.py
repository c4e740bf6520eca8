"""Graphs that join cells by the neighbours they share, as bluster and Seurat define them."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core import memory
from explorer.core.declare import Step, clamp, setting
from explorer.core.errors import Refusal
from explorer.core.graph.graph import Graph
from explorer.core.graph.neighbors import Neighbors
from explorer.core.graph.weights import by_rank, fuzzy_graph
from explorer.core.lanes import prefetch, prefetch_row
from explorer.core.mapped import shortened
from explorer.core.parallel import each, kernel, spans

_BYTES_AN_EDGE = 32  # from each end, while it is built and clustered
_RANK_FLOOR = 1e-6
_SEURAT_PRUNING = 1 / 15


@dataclass(frozen=True)
class NeighborGraph(Step):
    name = "graph"
    label = "Building the graph"
    citation = "Xu and Su 2015, Bioinformatics 31:1974"

    neighbors: int = setting(
        int, 20, "Neighbours (k)", "Each cell is linked through this many similar cells; fewer give finer clusters.",
        bounds=(2, 500), slider=(3, 50),
    )  # fmt: skip
    weights: str = setting(
        str, "seurat", "Edge weights", "How the neighbours that two cells share become the strength of their link.",
        choices={
            "seurat": "Pruned Jaccard (Seurat)",
            "jaccard": "Jaccard",
            "rank": "Rank",
            "number": "Number",
            "knn": "Plain kNN",
            "umap": "Connectivities (scanpy)",
        },
    )  # fmt: skip

    def nearest(self, found: Neighbors) -> tuple[np.ndarray, tuple[str, ...]]:
        """The other cells on each cell's list, and notes."""
        counts_itself = self.weights in ("seurat", "umap")
        k, notes = clamp("The number of neighbours", self.neighbors, len(found.indices) - 1 + counts_itself)
        return found.indices[:, : k - counts_itself], notes

    def run(self, found: Neighbors) -> Graph:
        cells, (nearest, notes) = len(found.indices), self.nearest(found)
        if self.weights == "umap":
            return replace(fuzzy_graph(Neighbors(nearest, found.distances[:, : nearest.shape[1]])), notes=notes)
        if self.weights == "knn":
            listed = by_rank(nearest, np.ones(nearest.shape, np.float32))
            return Graph.of(listed.maximum(listed.T), notes)
        members = np.column_stack([np.arange(cells), nearest]).astype(np.uint32)
        graph = Graph(*_join(members, self._weight_table(members.shape[1])), notes)
        if (alone := np.diff(graph.indptr) == 0).any():
            # Pruning took all their edges. Like Seurat, do not let each become a cluster.
            lifeline = by_rank(nearest[:, :1], alone[:, None] * np.float32(_SEURAT_PRUNING))
            return Graph.of(graph.to_scipy(np.float32) + lifeline.maximum(lifeline.T), notes)
        return graph

    def _weight_table(self, size: int) -> np.ndarray:
        """An edge's weight by how many members are shared and their least sum of ranks; 0 means no edge."""
        shared, ranks = np.indices((size + 1, 2 * size))
        jaccard = shared / (2 * size - shared)
        tables = {
            "rank": np.maximum(size - 1 - ranks / 2, _RANK_FLOOR),
            "number": shared,
            "jaccard": jaccard,
            "seurat": np.where(jaccard >= _SEURAT_PRUNING, jaccard, 0),
        }
        return tables[self.weights].astype(np.float32)


def _join(members: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    cells, size = members.shape
    hosts = by_rank(members, np.tile(np.arange(size, dtype=np.uint16), cells)).tocsc()
    host_arrays = hosts.indptr.astype(np.uint64), hosts.indices.astype(np.uint32), hosts.data
    most = np.minimum(np.diff(hosts.indptr)[members].sum(axis=1, dtype=np.int64), cells)

    def link(span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        room = int(most[span].sum()) + 1
        degrees = np.empty(span.stop - span.start, np.uint64)
        others, weights = np.empty(room, np.uint32), np.empty(room, np.float32)
        scratch = np.zeros((cells, 2), np.uint16)
        used = _link(span.start, members, *host_arrays, table, scratch, degrees, others, weights)
        return degrees, shortened(others, used), shortened(weights, used)

    parts, edges = [], 0
    for part in each(link, spans(cells, 1024), progress=True):
        parts.append(part)
        if (edges := edges + len(part[1])) * _BYTES_AN_EDGE > memory.TOTAL:
            raise Refusal(
                f"This graph has over {edges // 2:,} edges, too many for {memory.TOTAL / 1e9:.0f} GB of memory. "
                "Choose fewer neighbours, or the pruned weights."
            )
    memory.make_room(8 * edges)
    degrees, indices, weights = map(np.concatenate, zip(*parts, strict=True))
    return np.append(np.uint64(0), degrees.cumsum()), indices, weights


@kernel
def _link(
    first: int, members: np.ndarray, host_starts: np.ndarray, hosts: np.ndarray, host_ranks: np.ndarray,
    table: np.ndarray, scratch: np.ndarray, degrees: np.ndarray, others: np.ndarray, weights: np.ndarray,
) -> int:  # fmt: skip
    """A cell's hosts are the cells that list it. Two hosts of one cell share it."""
    used = np.uint64(0)
    top = table.shape[1] - 1  # rank sums are kept as top - sum, so that zero can mean "not seen"
    for cell in range(first, first + len(degrees)):
        start = seen = used
        for rank in range(members.shape[1]):
            member = members[cell, rank]
            coming = host_starts[members[min(cell + 1, len(members) - 1), rank]]
            prefetch_row(hosts, coming)
            prefetch(host_ranks, coming)
            for e in range(host_starts[member], host_starts[member + 1]):
                other = hosts[e]
                others[seen] = other
                seen += np.uint64(scratch[other, 0] == 0)
                scratch[other, 0] += 1
                scratch[other, 1] = max(scratch[other, 1], top - rank - host_ranks[e])
        for e in range(start, seen):
            other = others[e]
            weight = table[scratch[other, 0], top - scratch[other, 1]]
            scratch[other, 0] = scratch[other, 1] = 0
            others[used], weights[used] = other, weight
            used += np.uint64((weight > 0) & (other != cell))
        degrees[cell - first] = used - start
    return np.int64(used)  # type: ignore[return-value]
