"""Louvain's and Leiden's searches for partitions of high modularity."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy import sparse

from explorer.core.graph.graph import Graph
from explorer.core.lanes import prefetch, prefetch_row
from explorer.core.mapped import large_empty
from explorer.core.parallel import kernel
from explorer.core.progress import report

_LEIDEN_ROUNDS = 2
_AHEAD = 4  # nodes
_FINEST = 100  # a resolution far above any that is used
_ONE_IF = np.array([0, 1], np.float32)  # a look-up, where a branch would be mispredicted
_LEAST_GAIN = 1e-6  # of a node's strength: rounding must not move a node back and forth for ever

Watch = Callable[[str, np.ndarray], object]  # gets a step ("move" or "refine") and the cells' labels after it


@dataclass(frozen=True)
class _Level:
    """A graph whose nodes may stand for many cells."""

    graph: Graph
    mass: np.ndarray  # the strength of the cells within each node


def louvain(graph: Graph, resolution: float, seed: int, watch: Watch | None = None) -> np.ndarray:
    rng = np.random.default_rng(seed)
    penalty = resolution / max(graph.strength.sum(), 1e-300)
    levels, merges = [_Level(graph, graph.strength)], []
    while True:
        labels = _move(levels[-1], _singletons(levels[-1]), penalty, rng)
        if labels.max() + 1 == len(labels):
            break
        merges.append(labels)
        if watch:
            watch("move", reduce(lambda finer, coarser: coarser[finer], merges))
        levels.append(_collapse(levels[-1], labels))
    # On the way back down, finer nodes may move again (Rotta and Noack's multilevel refinement).
    for level, merge in zip(levels[-2::-1], merges[::-1], strict=True):
        labels = _move(level, labels[merge], penalty, rng)
    return labels


def leiden(graph: Graph, resolution: float, seed: int, watch: Watch | None = None) -> np.ndarray:
    """Every cluster is connected, since it is built up by merges along edges."""
    rng = np.random.default_rng(seed)
    penalty = resolution / max(graph.strength.sum(), 1e-300)
    cells = _Level(graph, graph.strength)
    node_of = _singletons(cells)
    for _ in range(_LEIDEN_ROUNDS):
        level, labels, node_of = cells, node_of, _singletons(cells)
        while True:
            labels = _move(level, labels, penalty, rng)
            parts = _refine(level, labels, penalty, rng)
            if parts.max() + 1 == len(parts):
                break
            if watch:
                watch("move", labels[node_of])
                watch("refine", parts[node_of])
            node_of = parts[node_of]
            level, finer = _collapse(level, parts), labels
            labels = np.empty(level.graph.nodes, np.uint32)
            labels[parts] = finer
        watch = None  # the later rounds only do the same again
    return node_of


def coarsened(graph: Graph, most: int, seed: int) -> Graph:
    """Small, tight groups of cells become nodes, until about `most` are left. Modularity keeps its scale."""
    rng, level = np.random.default_rng(seed), _Level(graph, graph.strength)
    while level.graph.nodes > most:
        labels = _move(level, _singletons(level), _FINEST / level.mass.sum(), rng)
        if labels.max() + 1 == len(labels):
            break
        level = _collapse(level, labels)
    return replace(level.graph, inner=np.maximum(level.mass - level.graph.strength, 0))


def merge_down(graph: Graph, labels: np.ndarray, count: int) -> np.ndarray:
    """Merge the pairs of clusters that are most linked for their size until `count` are left."""
    labels = _compact(labels)
    level = _collapse(_Level(graph, graph.strength), labels)
    links, mass = level.graph.to_scipy().tolil(), level.mass + 1e-9
    owner, left = np.arange(len(mass)), list(range(len(mass)))
    while len(left) > count:
        report()
        smallest = left.pop(int(mass[left].argmin()))
        pull = np.bincount(owner, links[owner == smallest].toarray().sum(axis=0), len(mass))[left]
        target = left[int((pull / mass[left]).argmax() if pull.any() else mass[left].argmin())]
        owner[owner == smallest] = target
        mass[target] += mass[smallest]
    return owner[labels]


def edges_between(graph: Graph, labels: np.ndarray) -> sparse.csr_matrix:
    return _collapse(_Level(graph, graph.strength), labels.astype(np.uint32)).graph.to_scipy()


def _singletons(level: _Level) -> np.ndarray:
    return np.arange(level.graph.nodes, dtype=np.uint32)


def _compact(labels: np.ndarray) -> np.ndarray:
    return ((np.bincount(labels) > 0).cumsum() - 1).astype(np.uint32)[labels]


def _scratch(nodes: int) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(nodes, np.float32), np.empty(nodes + 1, np.uint32)


def _move(level: _Level, labels: np.ndarray, penalty: float, rng: np.random.Generator) -> np.ndarray:
    report()
    graph, labels = level.graph, labels.copy()
    sizes = np.bincount(labels, minlength=graph.nodes)
    vacant = np.argsort(sizes > 0, kind="stable").astype(np.uint32)
    _move_nodes(
        *graph.arrays, graph.strength, level.mass, penalty, labels, np.bincount(labels, level.mass, graph.nodes),
        sizes, vacant, int((sizes == 0).sum()), rng.permutation(_singletons(level)), np.ones(graph.nodes, bool),
        *_scratch(graph.nodes), np.empty(graph.nodes + 1, np.float32), np.zeros(graph.nodes, np.float32),
    )  # fmt: skip
    return _compact(labels)


@kernel
def _fetch_ahead(indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, order: np.ndarray, at: int) -> None:
    """Nodes come in random order, so each would wait for memory: first for its edges' place, and then for them."""
    last = len(order) - 1
    prefetch(indptr, order[min(at + 2 * _AHEAD, last)])
    start = indptr[order[min(at + _AHEAD, last)]]
    prefetch_row(indices, start)
    prefetch_row(weights, start)


@kernel
def _move_nodes(
    indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, strength: np.ndarray, mass: np.ndarray,
    penalty: float, labels: np.ndarray, totals: np.ndarray, sizes: np.ndarray, vacant: np.ndarray, vacancies: int,
    queue: np.ndarray, queued: np.ndarray, pull: np.ndarray, touched: np.ndarray, carried: np.ndarray, lead: np.ndarray,
) -> None:  # fmt: skip
    """Move nodes to their best cluster. A move queues those left behind whose own cluster may have lost its `lead`."""
    nodes = len(labels)
    head, tail, waiting = 0, 0, nodes
    while waiting:
        node = queue[head]
        _fetch_ahead(indptr, indices, weights, queue, head)
        head = head + 1 if head + 1 < nodes else 0
        waiting -= 1
        queued[node] = False
        own, cost = labels[node], penalty * mass[node]
        start, stop = indptr[node], indptr[node + 1]
        # Most edges stay within the cluster. Summed apart, they do not wait for one another in `pull`.
        leaving, within = np.uint64(0), np.float32(0)
        for e in range(start, stop):
            label = labels[indices[e]]
            touched[leaving], carried[leaving] = label, weights[e]
            leaving += np.uint64(label != own)
            within += weights[e] * _ONE_IF[np.uint64(label == own)]
        best, gain = own, within - cost * (totals[own] - mass[node]) + _LEAST_GAIN * strength[node]
        if gain >= strength[node] - within:  # no other cluster could offer more
            lead[node] = 0
            continue
        count = np.uint64(0)
        for e in range(leaving):
            label = touched[count] = touched[e]
            count += np.uint64(pull[label] == 0)
            pull[label] += carried[e]
        second = 0.0
        for t in range(count):
            label = touched[t]
            offer = pull[label] - cost * totals[label]
            pull[label] = 0
            second = max(second, min(offer, gain))
            if offer > gain:
                best, gain = label, offer
        lead[node] = (gain - second) / 2  # an edge that changes sides counts twice
        if gain < 0 and sizes[own] > 1:
            vacancies -= 1
            best = vacant[vacancies]
        if best == own:
            continue
        labels[node] = best
        totals[own] -= mass[node]
        totals[best] += mass[node]
        sizes[own] -= 1
        sizes[best] += 1
        if sizes[own] == 0:
            totals[own], vacant[vacancies] = 0, own
            vacancies += 1
        for e in range(start, stop):
            other = indices[e]
            left = labels[other] != best
            lead[other] -= weights[e] * _ONE_IF[np.uint64(left)]
            if left & (lead[other] < 0) & (not queued[other]):
                queue[tail], queued[other] = other, True
                tail = tail + 1 if tail + 1 < nodes else 0
                waiting += 1


def _refine(level: _Level, labels: np.ndarray, penalty: float, rng: np.random.Generator) -> np.ndarray:
    parts, nodes = _singletons(level), level.graph.nodes
    _grow_parts(
        *level.graph.arrays, level.mass, penalty, labels, rng.permutation(parts), parts, level.mass.copy(),
        np.ones(nodes, bool), *_scratch(nodes),
    )  # fmt: skip
    return _compact(parts)


@kernel
def _grow_parts(
    indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, mass: np.ndarray, penalty: float,
    labels: np.ndarray, order: np.ndarray, parts: np.ndarray, totals: np.ndarray, alone: np.ndarray,
    pull: np.ndarray, touched: np.ndarray,
) -> None:  # fmt: skip
    """Within its cluster, each node still alone joins the best part that it has an edge to."""
    for at, node in enumerate(order):
        _fetch_ahead(indptr, indices, weights, order, at)
        if not alone[node]:
            continue
        count = np.uint64(0)
        for e in range(indptr[node], indptr[node + 1]):
            part = parts[indices[e]]
            touched[count] = part
            count += np.uint64(pull[part] == 0)
            pull[part] += weights[e]
        best, gain = node, 0.0
        for t in range(count):
            part = touched[t]  # a part is named after a node that never leaves it
            offer = pull[part] - penalty * mass[node] * totals[part]
            pull[part] = 0
            if offer > gain and labels[part] == labels[node]:
                best, gain = part, offer
        if best != node:
            parts[node], alone[best] = best, False
            totals[best] += mass[node]


def _collapse(level: _Level, parts: np.ndarray) -> _Level:
    report()
    sizes = np.bincount(parts)
    room = min(len(level.graph.indices), len(sizes) ** 2) + 2
    indptr = np.zeros(len(sizes) + 1, np.uint64)
    indices, weights = large_empty(room, np.uint32), large_empty(room, np.float32)
    members = np.argsort(parts, kind="stable")
    _add_edges(*level.graph.arrays, parts, members, sizes, np.zeros(len(sizes)), indptr, indices, weights)
    return _Level(Graph(indptr, indices[: indptr[-1]], weights[: indptr[-1]]), np.bincount(parts, level.mass))


@kernel
def _add_edges(
    indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, parts: np.ndarray, members: np.ndarray,
    sizes: np.ndarray, pull: np.ndarray, out_indptr: np.ndarray, out_indices: np.ndarray, out_weights: np.ndarray,
) -> None:  # fmt: skip
    used, done = np.uint64(0), 0
    for part in range(len(sizes)):
        start = used
        pull[part] = 1  # as if seen already: edges within a part are dropped
        for at in range(done, done + sizes[part]):
            node = members[at]
            _fetch_ahead(indptr, indices, weights, members, at)
            for e in range(indptr[node], indptr[node + 1]):
                other = parts[indices[e]]
                out_indices[used] = other
                used += np.uint64(pull[other] == 0)
                pull[other] += weights[e]
        for e in range(start, used):
            out_weights[e] = pull[out_indices[e]]
            pull[out_indices[e]] = 0
        pull[part] = 0
        done += sizes[part]
        out_indptr[part + 1] = used
