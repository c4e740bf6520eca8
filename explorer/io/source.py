"""What a reader finds in a file, before anything is chosen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.core.matrix import Matrix
from explorer.core.parallel import spans

_SAMPLED_RUNS, _RUN = 5, 40


@dataclass(eq=False)
class Layer:
    """One matrix of cells by genes: dense or sparse, in memory or on disk."""

    values: Any
    genes: pd.DataFrame

    def sample(self) -> sparse.csr_matrix:
        """A few runs of cells from all over the matrix."""
        rows, runs = self._by_rows(), spans(self.values.shape[0], _RUN)
        return sparse.vstack(
            [sparse.csr_matrix(rows[run], dtype=np.float64) for run in runs[:: 1 + len(runs) // _SAMPLED_RUNS]]
        )

    def load(self) -> Matrix:
        rows = self._by_rows()
        if sparse.issparse(rows):
            most = rows.nnz
        elif hasattr(rows, "group"):
            most = rows.group["data"].size
        else:
            most = sum(np.count_nonzero(rows[run]) for run in spans(len(rows), 1 + 10**7 // rows.shape[1]))
        return Matrix.from_rows(lambda span: rows[span], rows.shape, most)

    def _by_rows(self) -> Any:
        if getattr(self.values, "format", "csr") != "csr":
            self.values = (self.values if sparse.issparse(self.values) else self.values.to_memory()).tocsr()
        return self.values


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    cells: pd.DataFrame
    layers: dict[str, Layer]
