"""Cells in named groups: a partition, or an annotation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import xxhash

from explorer.core.findings import Findings

UNASSIGNED = "unassigned"  # if there is such a group, it is the last, and no cluster
UNNAMED = "(unnamed)"  # among the names that the user gives; always the first


@dataclass(frozen=True, eq=False, repr=False)
class Grouping:
    codes: np.ndarray  # int32, one per cell: an index into `names`
    names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    findings: Findings | None = None

    def __post_init__(self) -> None:
        self.codes.setflags(write=False)

    @classmethod
    def by_size(cls, labels: np.ndarray, notes: tuple[str, ...] = ()) -> "Grouping":
        """Number clusters from 1, largest first. Of equal ones, the earliest leads. -1 is unassigned."""
        found, first, codes, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
        place = np.argsort(np.lexsort((first, -sizes, found < 0))).astype(np.int32)
        return cls(
            place[codes], (*map(str, range(1, 1 + (found >= 0).sum())), *[UNASSIGNED] * int(found[0] < 0)), notes
        )

    def with_findings(self, findings: Findings | None) -> "Grouping":
        return replace(self, findings=findings)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def count(self) -> int:
        """Of the clusters."""
        return len(self.names) - (self.names[-1] == UNASSIGNED)

    @property
    def assigned(self) -> np.ndarray:
        return np.flatnonzero(self.codes < self.count)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self))

    def __repr__(self) -> str:
        """Stands for the whole content, so that a grouping can be part of a cache key."""
        return self._digest

    @cached_property
    def _digest(self) -> str:
        return f"Grouping({xxhash.xxh3_128_hexdigest(self.codes.tobytes() + repr(self.names).encode())})"

    def take(self, rows: np.ndarray) -> "Grouping":
        """The grouping of some cells, without the groups that this leaves empty."""
        used = np.bincount(codes := self.codes[rows], minlength=len(self)) > 0
        return Grouping((used.cumsum() - 1).astype(np.int32)[codes], tuple(compress(self.names, used)))

    def spread(self, rows: np.ndarray, cells: int) -> "Grouping":
        """The reverse of `take`: among so many cells, all but the `rows` are unassigned."""
        codes = np.full(cells, self.count, np.int32)
        codes[rows] = self.codes
        return Grouping(codes, (*self.names[: self.count], UNASSIGNED))

    @property
    def labels(self) -> np.ndarray:
        """Each cell's group, by name."""
        return np.array(self.names, object)[self.codes]

    @property
    def is_numbered(self) -> bool:
        return self.names[: self.count] == tuple(map(str, range(1, self.count + 1)))

    def merging(self, groups: Sequence[int]) -> "Grouping":
        """With some clusters as one. Numbered clusters are numbered anew."""
        joined = np.where(np.isin(self.codes, groups), min(groups), self.codes)
        notes = tuple(dict.fromkeys([*self.notes, "Some clusters were merged after the clustering."]))
        if self.is_numbered:
            return Grouping.by_size(np.where(joined < self.count, joined, -1), notes).with_findings(self.findings)
        names = list(self.names)
        names[min(groups)] = " + ".join(self.names[group] for group in sorted(groups))
        return replace(Grouping(joined, tuple(names)).take(np.arange(len(joined))), notes=notes)

    def members(self) -> list[np.ndarray]:
        """The cells of each group."""
        return np.split(np.argsort(self.codes, kind="stable"), self.sizes.cumsum()[:-1])

    def means(self, values: np.ndarray) -> np.ndarray:
        """Each group's mean of each column."""
        sums = [np.bincount(self.codes, column, len(self)) for column in values.T]
        return np.column_stack(sums) / self.sizes[:, None]
