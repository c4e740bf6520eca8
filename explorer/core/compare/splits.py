"""How clusters split from one level of resolution to the next, laid out as a tree."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from explorer.core.compare.overlap import Overlap
from explorer.core.grouping import Grouping
from explorer.core.preprocess.qc import Quality

_SAME, _FEWEST_STABLE = 0.95, 3  # adjusted Rand index; levels
_LEAST_EDGE, _MOSTLY = 0.1, 0.5  # of the child's cells


@dataclass(frozen=True, eq=False)
class SplitTree:
    levels: tuple[Grouping, ...]
    places: tuple[np.ndarray, ...]  # of each level's clusters, from 0 to 1
    edges: np.ndarray  # rows of: the parent's level, the parent, the child, and their shared cells
    forks: np.ndarray  # rows of: the parent's level, the parent, and its two largest children
    stable: tuple[tuple[int, int], ...]  # first and last levels

    @classmethod
    def of(cls, levels: tuple[Grouping, ...]) -> "SplitTree":
        places, edges, forks = [_places(levels[0], np.arange(len(levels[0])))], [], []
        for level, (above, below) in enumerate(pairwise(levels)):
            counts = Overlap.of(above, below).counts
            places.append(_places(below, np.bincount(counts.col, counts.data * places[-1][counts.row]) / below.sizes))
            links = np.column_stack([np.full(counts.nnz, level), counts.row, counts.col, counts.data])
            share = counts.data / below.sizes[counts.col]
            edges.append(links[share >= _LEAST_EDGE])
            heirs = links[(share > _MOSTLY) & (counts.col < below.count) & (counts.row < above.count)]
            heirs = heirs[np.argsort(-heirs[:, 3], kind="stable")]
            for parent in np.flatnonzero(np.bincount(heirs[:, 1]) > 1):
                forks.append([level, parent, *heirs[heirs[:, 1] == parent, 2][:2]])
        all_edges = np.vstack([np.empty((0, 4), int), *edges])
        return cls(levels, tuple(places), all_edges, np.array(forks, int).reshape(-1, 4), stable_runs(levels))


def _places(groups: Grouping, pull: np.ndarray) -> np.ndarray:
    """In the order of their parents, with room by the root of their size."""
    order, room = np.argsort(pull, kind="stable"), np.sqrt(groups.sizes)
    return ((room[order].cumsum() - room[order] / 2) / room.sum())[np.argsort(order)]


def stable_runs(levels: tuple[Grouping, ...]) -> tuple[tuple[int, int], ...]:
    """Runs of levels that keep their first's number of clusters and nearly its cells. One cluster is no finding."""
    starts = [0]
    for level, groups in enumerate(levels):
        first = levels[starts[-1]]
        if groups.count != first.count or Overlap.of(first, groups).adjusted_rand() < _SAME:
            starts.append(level)
    runs = pairwise([*starts, len(levels)])
    return tuple((first, end - 1) for first, end in runs if end - first >= _FEWEST_STABLE and levels[first].count > 1)


def explanations(first: np.ndarray, second: np.ndarray, quality: Quality, samples: Grouping | None) -> dict[str, float]:
    """How well each nuisance alone tells two sets of cells apart, as an AUC from 0.5 to 1."""
    found = {name: _auc(getattr(quality, name)[first], getattr(quality, name)[second]) for name in vars(quality)}
    if samples and len(samples) > 1:
        found["sample"] = explained_by_sample(first, second, samples)
    return found


def explained_by_sample(first: np.ndarray, second: np.ndarray, samples: Grouping) -> float:
    in_first, in_second = (
        np.bincount(samples.codes[own], minlength=len(samples)) / len(own) for own in (first, second)
    )
    leaning = in_first / np.maximum(in_first + in_second, 1e-12)
    return _auc(leaning[samples.codes[first]], leaning[samples.codes[second]])


def _auc(first: np.ndarray, second: np.ndarray) -> float:
    ordered = np.sort(second)
    auc = np.mean(np.searchsorted(ordered, first) + np.searchsorted(ordered, first, "right")) / (2 * len(second))
    return float(max(auc, 1 - auc))
