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

        def pairs(sizes: np.ndarray) -> int:
            return int((sizes * (sizes - 1) // 2).sum())

        both, in_a, in_b = (
            pairs(self.counts.data),
            pairs(self.counts.sum(axis=1)),
            pairs(self.counts.sum(axis=0)),
        )
        if in_a == in_b == both:
            return 1.0
        expected = in_a * in_b / pairs(self.counts.data.sum(keepdims=True))
        return (both - expected) / ((in_a + in_b) / 2 - expected)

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
