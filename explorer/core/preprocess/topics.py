"""A topic model: each cell's log values are drawn from a mixture of a few gene profiles."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.core.cluster.kmeans import fit_centres
from explorer.core.parallel import each, kernel, spans
from explorer.core.preprocess.normalize import Expression, Rows

_FITTED_CELLS, _ROUNDS, _STEPS_FOR_A_NEW_CELL = 3000, 60, 20
_PRIOR = 0.1  # added to every count, as by LDA's Dirichlet priors at their mode


@dataclass(frozen=True, eq=False)
class Topics:
    shares: np.ndarray  # cells by topics
    profiles: np.ndarray  # genes by topics

    @classmethod
    def of(cls, expression: Expression, genes: np.ndarray, pcs: np.ndarray, count: int, seed: int) -> "Topics":
        """By expectation-maximisation on some cells, started from k-means. All cells are then fitted to the topics."""
        chosen = np.sort(np.random.default_rng(seed).permutation(expression.cells)[:_FITTED_CELLS])
        some, count = expression.take(chosen), min(count, len(np.unique(pcs[chosen], axis=0)))
        shares = np.eye(count, dtype=np.float32)[fit_centres(pcs[chosen], count, random_state=seed).labels_] + 0.1
        pieces = [(some.read(span, genes), shares[span]) for span in spans(len(chosen), 500)]
        profiles = np.ones((len(genes), count), np.float32)
        for _ in range(_ROUNDS):
            totals = np.sum(list(each(partial(_step, profiles, 1), pieces)), axis=0) + np.float32(_PRIOR)
            profiles = totals / totals.sum(axis=0)

        def fitted(rows: Rows) -> np.ndarray:
            own = np.ones((len(rows.indptr) - 1, count), np.float32)
            _step(profiles, _STEPS_FOR_A_NEW_CELL, (rows, own))
            return own

        return cls(np.vstack(list(expression.each(fitted, genes))), profiles)

    @property
    def scores(self) -> np.ndarray:
        """Roots of the shares, between which Euclidean distance is Hellinger's."""
        return np.sqrt(self.shares)

    def own_genes(self, topic: int, most: int) -> np.ndarray:
        own = self.profiles[:, topic]
        return np.argsort(-own * np.log(own / self.profiles.mean(axis=1)), kind="stable")[:most]


def _step(profiles: np.ndarray, steps: int, cells: tuple[Rows, np.ndarray]) -> np.ndarray:
    (rows, shares), totals = cells, np.zeros_like(profiles)
    _share_out(*rows, profiles, steps, shares, totals, np.empty(profiles.shape[1], np.float32))
    return totals


@kernel
def _share_out(
    indptr: np.ndarray, genes: np.ndarray, values: np.ndarray, profiles: np.ndarray, steps: int, shares: np.ndarray,
    totals: np.ndarray, taken: np.ndarray,
) -> None:  # fmt: skip
    """Give each value to the topics by how well they explain it. Updates `shares`; the last step adds to `totals`."""
    count = len(taken)
    for cell in range(len(shares)):
        own = shares[cell]
        for step in range(steps):
            taken[:] = 0
            for e in range(indptr[cell], indptr[cell + 1]):
                profile, expected = profiles[genes[e]], np.float32(0)
                for topic in range(count):
                    expected += own[topic] * profile[topic]
                ratio = values[e] / expected
                for topic in range(count):
                    taken[topic] += ratio * profile[topic]
                for topic in range(count * (step == steps - 1)):
                    totals[genes[e], topic] += ratio * profile[topic] * own[topic]
            total = np.float32(0)
            for topic in range(count):
                own[topic] = own[topic] * taken[topic] + np.float32(_PRIOR)
                total += own[topic]
            for topic in range(count):
                own[topic] /= total
