"""The cells that two groupings share, group by group."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from explorer.core.grouping import Grouping


@dataclass(frozen=True, eq=False)
class Overlap:
    counts: sparse.coo_array  # groups of A by groups of B

    @classmethod
    def of(cls, a: Grouping, b: Grouping) -> "Overlap":
        pairs = a.codes * np.int64(len(b)) + b.codes
        if len(a) * len(b) <= len(pairs):
            return cls(sparse.coo_array(np.bincount(pairs, minlength=len(a) * len(b)).reshape(len(a), len(b))))
        found, counts = np.unique(pairs, return_counts=True)
        return cls(sparse.coo_array((counts, divmod(found, len(b))), shape=(len(a), len(b))))

    def adjusted_rand(self) -> float:
        """Hubert and Arabie's index; 1 for equal groupings, also trivial ones."""
        both, in_a, in_b = (int(_pairs(sizes).sum()) for sizes in (self.counts.data, *self._sizes))
        if in_a == in_b == both:
            return 1.0
        expected = in_a * in_b / int(_pairs(self.counts.data.sum()))
        return (both - expected) / ((in_a + in_b) / 2 - expected)

    def variation_of_information(self) -> float:
        """In natural logs."""
        return max(2 * _entropy(self.counts.data) - sum(map(_entropy, self._sizes)), 0)

    def normalized_mutual_information(self) -> float:
        apart = sum(map(_entropy, self._sizes))
        return 1 - self.variation_of_information() / apart if apart > 1e-12 else 1.0

    def split_join(self) -> int:
        """The cells that have to move to make each grouping a refinement of the other, summed."""
        return int(2 * self.counts.sum() - self.counts.max(axis=0).sum() - self.counts.max(axis=1).sum())

    def pairwise_rand(self, rows: np.ndarray) -> np.ndarray:
        """bluster's adjusted ratios for some groups of A: of pairs kept together within one, and apart between two."""
        counts, sizes = self.counts.tocsr()[rows].astype(np.float64), self._sizes[0][rows].astype(np.float64)
        chance = _pairs(self._sizes[1]).sum() / _pairs(self.counts.data.sum())
        pairs, together = np.outer(sizes, sizes) - np.diag(sizes), (counts @ counts.T).toarray() - np.diag(sizes)
        with np.errstate(invalid="ignore", divide="ignore"):
            share = together / pairs
            return np.where(np.eye(len(rows), dtype=bool), (share - chance) / (1 - chance), 1 - share / chance)

    @property
    def _sizes(self) -> tuple[np.ndarray, np.ndarray]:
        return self.counts.sum(axis=1), self.counts.sum(axis=0)

    def matches(self) -> np.ndarray:
        """For each group of B its counterpart in A, or -1. The largest overlaps are paired first."""
        match, taken = np.full(self.counts.shape[1], -1), set()
        order = np.argsort(-self.counts.data, kind="stable")
        for a, b in zip(self.counts.row[order].tolist(), self.counts.col[order].tolist(), strict=True):
            if match[b] < 0 and a not in taken:
                match[b] = a
                taken.add(a)
        return match

    def ordered(self, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The largest groups of A and of B and their counts, with splits and merges together along the diagonal."""
        a, b = (np.sort(np.argsort(-self.counts.sum(axis=axis), kind="stable")[:most]) for axis in (1, 0))
        counts = self.counts.tocsr()[a][:, b].toarray()
        home_of_b, home_of_a = counts.argmax(axis=0), counts.argmax(axis=1)
        rows = np.lexsort((-counts.max(axis=1), home_of_a, home_of_b[home_of_a]))
        columns = np.lexsort((-counts.max(axis=0), np.argsort(rows)[home_of_b]))
        return a[rows], b[columns], counts[np.ix_(rows, columns)]


def changed_company(a: Grouping, b: Grouping) -> np.ndarray:
    """The cells whose group in B is not the counterpart of their group in A."""
    return Overlap.of(a, b).matches()[b.codes] != a.codes


def _pairs(sizes: np.ndarray) -> np.ndarray:
    return sizes * (sizes - 1) // 2


def _entropy(sizes: np.ndarray) -> float:
    shares = sizes[sizes > 0] / sizes.sum()
    return float(-(shares @ np.log(shares)))
