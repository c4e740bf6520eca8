"""t-SNE, started from the principal components and with a learning rate that grows with the data."""

from dataclasses import dataclass

import numpy as np

from explorer.core import memory
from explorer.core.declare import clamp, setting
from explorer.core.embed.layout import Layout, Positions, start_from_pcs
from explorer.core.embed.repulsion import BoxTree
from explorer.core.graph.graph import Graph
from explorer.core.graph.neighbors import Neighbors
from explorer.core.graph.weights import by_rank, exponential_weights
from explorer.core.lanes import WIDTH
from explorer.core.parallel import each, kernel, run_each, spans
from explorer.core.progress import report

_PHASES = ((125, 12.0, 0.5), (375, 1.0, 0.8))  # steps, exaggeration, momentum
_MAX_STEP = 5.0
_BYTES_FOR_A_NEIGHBOR = 36
_CHUNK = 160 * WIDTH


@dataclass(frozen=True)
class Tsne(Layout):
    name = "tsne"
    label = "t-SNE"
    citation = "van der Maaten 2014, Journal of Machine Learning Research 15:3221"

    perplexity: int = setting(
        int, 30, "t-SNE perplexity", "About how many neighbours each cell tries to keep close on the map.",
        bounds=(2, 500), slider=(5, 100),
    )  # fmt: skip

    @property
    def reach(self) -> int:
        return 3 * self.perplexity

    def run(self, pcs: np.ndarray, found: Neighbors, seed: int) -> Positions:
        cells = len(pcs)
        perplexity, notes = clamp("The perplexity", self.perplexity, (cells - 1) // 3)
        xy = start_from_pcs(pcs, 1e-4, np.random.default_rng(seed))
        report(0, xy.copy())
        graph, tree = affinities(found, perplexity), BoxTree(cells)
        velocity, gain = np.zeros_like(xy), np.ones_like(xy)
        schedule = [phase[1:] for phase in _PHASES for _ in range(phase[0])]
        for step, (exaggeration, momentum) in enumerate(schedule):
            if step % 4 == 0:
                tree.sort(xy)
            slope = gradient(graph, tree, xy, exaggeration)
            _descend(xy, velocity, gain, slope, cells / exaggeration, momentum)
            report((step + 1) / len(schedule), xy.copy() if step % 5 == 4 else None)
        return Positions(xy - xy.mean(axis=0), notes)


def affinities(found: Neighbors, perplexity: int) -> Graph:
    """Symmetric probabilities that sum to 1 over all ordered pairs."""
    cells, reach = len(found.indices), slice(3 * perplexity)

    def conditional(span: slice) -> np.ndarray:
        squares = np.square(found.distances[span, reach])
        weights = exponential_weights(squares - squares[:, :1], entropy=np.log(perplexity))
        return np.maximum(weights / weights.sum(axis=1, keepdims=True), 1e-12) / (2 * cells)

    memory.make_room(_BYTES_FOR_A_NEIGHBOR * found.indices[:, reach].size)
    directed = by_rank(found.indices[:, reach], np.vstack(list(each(conditional, spans(cells, 1000)))))
    return Graph.of(directed + directed.T)


def gradient(graph: Graph, tree: BoxTree, xy: np.ndarray, exaggeration: float) -> np.ndarray:
    """A quarter of the gradient of the Kullback-Leibler divergence."""
    attraction = np.empty_like(xy)
    tree.fit(xy)

    def forces(span: slice) -> None:
        _attract(span.start, span.stop, *graph.arrays, xy, attraction)
        tree.repel(slice(span.start // WIDTH, -(-span.stop // WIDTH)))

    run_each(forces, spans(len(xy), _CHUNK))
    return exaggeration * attraction - tree.forces()


@kernel
def _attract(
    start: int, stop: int, indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, xy: np.ndarray,
    forces: np.ndarray,
) -> None:  # fmt: skip
    for cell in range(start, stop):
        x, y = xy[cell, 0], xy[cell, 1]
        force_x = force_y = np.float32(0)
        for e in range(indptr[cell], indptr[cell + 1]):
            dx, dy = x - xy[indices[e], 0], y - xy[indices[e], 1]
            pull = weights[e] / (np.float32(1) + dx * dx + dy * dy)
            force_x, force_y = force_x + pull * dx, force_y + pull * dy
        forces[cell, 0], forces[cell, 1] = force_x, force_y


def _descend(
    xy: np.ndarray, velocity: np.ndarray, gain: np.ndarray, slope: np.ndarray, rate: float, momentum: float
) -> None:
    """A step with momentum. A coordinate that keeps its direction gains speed."""
    steady = (slope * velocity < 0).astype(np.float32)
    gain += 0.2 * (steady - (1 - steady) * gain)
    np.maximum(gain, 0.01, out=gain)
    velocity *= momentum
    velocity -= rate * gain * slope
    xy += np.clip(velocity, -_MAX_STEP, _MAX_STEP, out=velocity)
