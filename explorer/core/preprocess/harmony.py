"""Harmony: soft clusters that are pushed to mix the batches, and within each a ridge regression on batch."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from explorer.core.declare import Step, setting
from explorer.core.errors import Refusal
from explorer.core.graph.neighbors import Neighbors, find_neighbors
from explorer.core.grouping import Grouping
from explorer.core.parallel import each, run_each, spans
from explorer.core.preprocess.pca import Components
from explorer.core.progress import report

CAUTION = "Correcting for a condition removes the treatment's effect from the map and the clusters."
# The R package's defaults.
_SOFTNESS, _RIDGE, _BLOCKS, _ROUNDS, _SWEEPS, _TOLERANCE = 0.1, 0.2, 20, 10, 4, 1e-2
_MOST_CENTRES, _SEEDING_CELLS, _SEEDING_ROUNDS = 100, 10_000, 8
_CHECKED_CELLS, _STILL_APART = 3000, 0.2


@dataclass(frozen=True)
class Harmony(Step):
    name = "harmony"
    label = "Correcting batches"
    citation = "Korsunsky et al. 2019, Nature Methods 16:1289"

    batch: str | None = setting(
        str, None, "Correct for", f"The annotation whose groups Harmony should mix. {CAUTION}",
        among="categories", unset="Nothing",
    )  # fmt: skip
    theta: float = setting(
        float, 2.0, "Strength (theta)", "Higher values mix the batches harder, and can merge cell types that differ.",
        bounds=(0, 10), slider=(0, 6, 0.5),
    )  # fmt: skip

    def run(self, pcs: Components, batches: Grouping, seed: int) -> Components:
        if len(batches) < 2:
            raise Refusal(f"All cells have the same {self.batch}, so there is nothing to correct.")
        rng = np.random.default_rng(seed)
        # A run is the cells of one batch in one random block. They share all factors but their distances.
        run_of = rng.permutation(len(pcs.scores)) % _BLOCKS * len(batches) + batches.codes
        order = np.argsort(run_of, kind="stable")
        numbers, starts = np.unique(run_of[order], return_index=True)
        runs = [slice(*ends) for ends in pairwise([*starts, len(order)])]
        corrected = np.empty_like(pcs.scores)
        corrected[order] = _Mixing(pcs.scores[order], runs, *divmod(numbers, len(batches)), self.theta, rng).correct()
        note = f"Corrected for {self.batch} with Harmony; markers use uncorrected values. {CAUTION}"
        some = np.sort(rng.permutation(len(corrected))[:_CHECKED_CELLS])
        if (mixed := mixing(find_neighbors(corrected[some], 9), batches.take(some))) < _STILL_APART:
            note += f" The batches are still apart (mixing {mixed:.0%}): other cell types, or too low a theta."
        return Components(corrected, (*pcs.notes, note))


class _Mixing:
    """A cell's memberships are its `closeness` times its run's `penalty`, over their sum, and are never stored."""

    def __init__(
        self, points: np.ndarray, runs: list[slice], block: np.ndarray, batch: np.ndarray, theta: float,
        rng: np.random.Generator,
    ) -> None:  # fmt: skip
        self.points, self.runs, self.block, self.batch, self.theta, self.rng = points, runs, block, batch, theta, rng
        self.shares = np.bincount(batch, [run.stop - run.start for run in runs])[:, None] / len(points)
        self.centres = _seeded_centres(_unit(points[rng.permutation(len(points))[:_SEEDING_CELLS]]), len(points), rng)
        self.closeness = np.empty((len(points), len(self.centres)), np.float32)
        self.inverse_sum = np.empty(len(points), np.float32)
        self.penalty, self.counts = np.ones((2, len(runs), len(self.centres)), np.float32)
        self.tasks = [range(len(runs))[some] for some in spans(len(runs), 1 + len(runs) * 5000 // len(points))]

    def correct(self) -> np.ndarray:
        corrected = self.points.copy()
        self._place(corrected)
        before = self._objective()
        for done in range(_ROUNDS):
            report(1 - 0.7**done)
            for _ in range(_SWEEPS):
                self._diversify()
            now = self._objective()
            self._subtract(self._batch_effects(), corrected)
            if 0 <= before - now < _TOLERANCE * abs(before):
                break
            before = now
            self._place(corrected)
        return corrected

    def _place(self, corrected: np.ndarray) -> None:
        """Memberships by cosine distance alone."""
        self.penalty[:] = 1

        def place(task: range) -> None:
            cells = slice(self.runs[task[0]].start, self.runs[task[-1]].stop)
            np.exp((_unit(corrected[cells]) @ self.centres.T - 1) * (2 / _SOFTNESS), out=self.closeness[cells])
            for run in task:
                self._count(run)

        run_each(place, self.tasks)

    def _count(self, run: int) -> None:
        closeness, inverse = self.closeness[self.runs[run]], self.inverse_sum[self.runs[run]]
        np.divide(1, np.maximum(closeness @ self.penalty[run], 1e-30), out=inverse)
        self.counts[run] = (inverse @ closeness) * self.penalty[run]

    def _observed(self) -> np.ndarray:
        """Batches by clusters."""
        observed = np.zeros((len(self.shares), len(self.centres)))
        np.add.at(observed, self.batch, self.counts)
        return observed

    def _scarcity(self, observed: np.ndarray) -> np.ndarray:
        expected = self.shares * observed.sum(axis=0)
        return (2 * expected + 1) / (np.maximum(observed, 0) + expected + 1)

    def _diversify(self) -> None:
        """Block by block, draw cells to the clusters in which their batch is scarce."""
        observed = self._observed()
        for block in self.rng.permutation(_BLOCKS):
            own = np.flatnonzero(self.block == block)
            observed[self.batch[own]] -= self.counts[own]
            self.penalty[own] = self._scarcity(observed)[self.batch[own]] ** self.theta
            for run in own.tolist():
                self._count(run)
            observed[self.batch[own]] += self.counts[own]

    def _objective(self) -> float:
        observed = self._observed()
        fit = (self.counts * np.log(self.penalty)).sum(dtype=np.float64) + np.log(self.inverse_sum).sum(
            dtype=np.float64
        )
        return float(fit - self.theta * (observed * np.log(self._scarcity(observed))).sum())

    def _batch_effects(self) -> np.ndarray:
        """Batches by clusters by components. The clusters' centres move to the regressions' intercepts."""

        def add_up(run: int) -> np.ndarray:
            cells = self.runs[run]
            return self.penalty[run, :, None] * (
                self.closeness[cells].T @ (self.points[cells] * self.inverse_sum[cells, None])
            )

        observed = self._observed()[:, :, None]
        sums = np.zeros((*observed.shape[:2], self.points.shape[1]))
        for task, parts in zip(self.tasks, each(lambda task: list(map(add_up, task)), self.tasks), strict=True):
            for run, part in zip(task, parts, strict=True):
                sums[self.batch[run]] += part
        ridge = _RIDGE * self.shares[:, :, None] * observed.sum(axis=0) + 1e-12
        kept = ridge / (observed + ridge)
        intercepts = (kept * sums).sum(axis=0) / ((kept * observed).sum(axis=0) + 1e-12)
        self.centres = _unit(intercepts.astype(np.float32))
        return ((sums - observed * intercepts) / (observed + ridge)).astype(np.float32)

    def _subtract(self, effects: np.ndarray, corrected: np.ndarray) -> None:
        def subtract(task: range) -> None:
            for run in task:
                cells, own = self.runs[run], self.penalty[run, :, None] * effects[self.batch[run]]
                corrected[cells] = self.points[cells] - (self.closeness[cells] @ own) * self.inverse_sum[cells, None]

        run_each(subtract, self.tasks)


def _seeded_centres(sample: np.ndarray, cells: int, rng: np.random.Generator) -> np.ndarray:
    """k-means++ by cosine distance, so that rare types get centres too."""
    picks, far = list[int](), np.ones(len(sample))
    while len(picks) < np.clip(round(cells / 30), 2, _MOST_CENTRES) and far.sum() > 0:
        picks.append(int(np.searchsorted(running := far.cumsum(), rng.random() * running[-1])))
        far = np.minimum(far, np.maximum(1 - sample @ sample[picks[-1]], 0))
    centres = sample[picks]
    for _ in range(_SEEDING_ROUNDS):
        nearest = (sample @ centres.T).argmax(axis=1)
        sums = np.column_stack([np.bincount(nearest, column, len(centres)) for column in sample.T])
        centres = _unit((sums + 1e-6 * centres).astype(np.float32))
    return centres


def _unit(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.sqrt(np.einsum("ij,ij->i", points, points)), 1e-20)[:, None]


def mixing(found: Neighbors, batches: Grouping) -> float:
    """The share of neighbours from another batch, over that in a perfect mixture."""
    foreign = (batches.codes[found.indices] != batches.codes[:, None]).mean()
    return float(foreign / max(1 - np.square(batches.sizes / len(batches.codes)).sum(), 1e-12))
