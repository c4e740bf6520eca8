"""UMAP, ours and umap-learn's."""

import warnings
from dataclasses import dataclass

import numpy as np

from explorer.core.declare import clamp, setting
from explorer.core.embed.layout import Layout, Positions, start_from_pcs
from explorer.core.graph.graph import Graph
from explorer.core.graph.neighbors import Neighbors
from explorer.core.graph.weights import fuzzy_graph
from explorer.core.isolated import run_isolated
from explorer.core.parallel import kernel, run_each, spans
from explorer.core.progress import report

_NEGATIVES = 5
_MAX_STEP = np.float32(4)
_CHUNK = 2500
_TABLE_SHIFT = 17  # a squared distance's top bits (exponent and 6 more) index the tables of forces


@dataclass(frozen=True)
class Umap(Layout):
    name = "umap"
    label = "UMAP"
    citation = "McInnes, Healy and Melville 2018, arXiv:1802.03426"

    map_neighbors: int = setting(
        int, 15, "UMAP neighbours", "More neighbours show the broad picture; fewer show local detail.",
        bounds=(3, 500), slider=(5, 100),
    )  # fmt: skip
    min_dist: float = setting(
        float,
        0.3,
        "UMAP minimum distance",
        "Lower values pack similar cells more tightly on the map.",
        bounds=(0, 1),
        slider=(0, 1, 0.05),
    )

    @property
    def reach(self) -> int:
        return self.map_neighbors - 1  # UMAP counts the cell itself

    def run(self, pcs: np.ndarray, found: Neighbors, seed: int) -> Positions:
        size, notes = clamp("The number of UMAP neighbours", self.map_neighbors, len(pcs))
        nearest = Neighbors(found.indices[:, : size - 1], found.distances[:, : size - 1])
        return Positions(self._lay_out(pcs, nearest, seed), notes)

    def _lay_out(self, pcs: np.ndarray, nearest: Neighbors, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        now = start_from_pcs(pcs, 2.5, rng)
        report(0, now.copy())
        graph, tables, after = fuzzy_graph(nearest), _force_tables(self.min_dist), np.empty_like(now)
        epochs = int(np.interp(np.log10(len(pcs)), [4, 6], [500, 150]))
        for epoch in range(epochs):
            _run_epoch(graph, tables, now, after, epoch, 1 - epoch / epochs, rng)
            now, after = after, now
            report((epoch + 1) / epochs, now.copy() if epoch % 5 == 4 else None)
        return now


@dataclass(frozen=True)
class UmapLearn(Umap):
    name = "umap-learn"
    label = "UMAP (umap-learn)"
    library = "umap-learn"

    def _lay_out(self, pcs: np.ndarray, nearest: Neighbors, seed: int) -> np.ndarray:
        return run_isolated(umap_learn, pcs, nearest, self.min_dist, seed)


def umap_learn(pcs: np.ndarray, nearest: Neighbors, min_dist: float, seed: int) -> np.ndarray:
    """umap-learn's layout, from our neighbours."""
    with warnings.catch_warnings(action="ignore"):  # of features that a plain layout does not use
        import umap

        indices = np.column_stack([np.arange(len(pcs), dtype=np.int32), nearest.indices])
        known = indices, np.pad(nearest.distances, [(0, 0), (1, 0)])
        model = umap.UMAP(indices.shape[1], min_dist=min_dist, random_state=seed, precomputed_knn=known)
        return model.fit_transform(np.array(pcs))


def _force_tables(min_dist: float) -> tuple[np.ndarray, np.ndarray]:
    """Attraction and repulsion per unit of offset, for the curve 1 / (1 + a d^2b) that fits `min_dist`."""
    from scipy.optimize import least_squares

    d = np.linspace(0, 3, 300)[1:]
    wanted = np.minimum(1, np.exp(min_dist - d))
    a, b = least_squares(lambda ab: 1 / (1 + ab[0] * d ** (2 * ab[1])) - wanted, [1.0, 1.0]).x
    bits = (np.arange(2 ** (32 - _TABLE_SHIFT), dtype=np.uint32) << _TABLE_SHIFT) | (1 << _TABLE_SHIFT - 1)
    square = np.minimum(bits, np.float32(1e30).view(np.uint32)).view(np.float32).astype(np.float64)
    curve = 1 + a * square**b
    forces = 2 * a * b * square ** (b - 1) / curve, 2 * b / ((0.001 + square) * curve)
    attraction, repulsion = (np.minimum(f, np.minimum(_MAX_STEP / np.sqrt(square), 1e6)) for f in forces)
    return attraction.astype(np.float32), repulsion.astype(np.float32)


def _run_epoch(
    graph: Graph, tables: tuple[np.ndarray, np.ndarray], now: np.ndarray, after: np.ndarray,
    epoch: int, rate: float, rng: np.random.Generator,
) -> None:  # fmt: skip
    salt = np.uint64(rng.integers(2**63))
    due = np.empty(len(now), np.uint32)
    run_each(
        lambda s: _move_cells(
            s.start,
            s.stop,
            *graph.arrays,
            *tables,
            now,
            after,
            epoch,
            np.float32(rate),
            salt,
            np.empty_like(due),
        ),
        spans(len(now), max(_CHUNK, len(now) // 16 + 1)),
    )


@kernel
def _move_cells(
    start: int, stop: int, indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, attraction: np.ndarray,
    repulsion: np.ndarray, now: np.ndarray, after: np.ndarray, epoch: int, rate: np.float32, salt: np.uint64,
    due: np.ndarray,
) -> None:  # fmt: skip
    """Each cell moves against the others' last positions, so threads never clash."""
    cells, shift = np.uint64(len(now)), np.uint32(_TABLE_SHIFT)
    for cell in range(start, stop):
        # An edge of weight w is due in that share of the epochs.
        count = np.uint64(0)
        for e in range(indptr[cell], indptr[cell + 1]):
            due[count] = indices[e]
            count += np.uint64(np.int32(np.float32(epoch + 1) * weights[e]) != np.int32(np.float32(epoch) * weights[e]))
        x, y = now[cell, 0], now[cell, 1]
        state = (salt + np.uint64(cell)) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(32)
        for t in range(count):
            push_x = push_y = np.float32(0)
            for _ in range(_NEGATIVES):
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                other = ((state >> np.uint64(32)) * cells) >> np.uint64(32)
                dx, dy = now[cell, 0] - now[other, 0], now[cell, 1] - now[other, 1]
                force = repulsion[np.float32(dx * dx + dy * dy).view(np.uint32) >> shift]
                push_x, push_y = push_x + force * dx, push_y + force * dy
            dx, dy = now[due[t], 0] - x, now[due[t], 1] - y
            # UMAP pulls a cell twice for an edge, once from each end.
            force = np.float32(2) * attraction[np.float32(dx * dx + dy * dy).view(np.uint32) >> shift]
            x, y = x + rate * (force * dx + push_x), y + rate * (force * dy + push_y)
        after[cell, 0], after[cell, 1] = x, y
