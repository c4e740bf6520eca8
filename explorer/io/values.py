"""What kind of numbers a matrix holds, judged from the numbers themselves."""

from typing import Any

import numpy as np
from scipy import sparse

# From the most useful to the least.
KINDS = {
    "counts": "counts",
    "per_million": "per-million values",
    "normalized": "normalised values that are not logged",
    "log2_per_million": "log2 per-million values",
    "lognorm": "log-normalised values",
    "scaled": "scaled values",
}
MIXED = "mixed"  # counts in some cells and logs in others

_LARGEST_LOG = 25  # log2 of 33 million
_LEAST_FPKM_TOTAL = 50_000


def judge(sample: Any) -> str:
    """The kind of a sample of cells (rows)."""
    rows = sparse.csr_matrix(sample, dtype=np.float64, copy=True)
    rows.data[~np.isfinite(rows.data)] = 0
    rows.eliminate_zeros()
    starts = np.unique(rows.indptr)[:-1]
    values, lengths = rows.data, np.diff(starts, append=rows.nnz)
    if not len(values):
        return "counts"

    def per_cell(reduce: np.ufunc, of: np.ndarray) -> np.ndarray:
        return reduce.reduceat(of, starts)

    whole, totals = values == np.round(values), per_cell(np.add, values)
    if values.min() < 0:
        return "counts" if whole.all() else "scaled"
    if _all_near(totals, 1e6):
        return "per_million"
    if whole.all():
        return "counts"
    whole_share, highest = per_cell(np.add, whole.astype(float)) / lengths, per_cell(np.maximum, values)
    counted, logged = (whole_share == 1) & (lengths > 20), (whole_share < 0.05) & (highest <= _LARGEST_LOG)
    if min(counted.mean(), logged.mean()) > 0.1:
        return MIXED
    if _per_million(totals):
        return "per_million"
    # Counts divided by a size factor are whole multiples of the cell's least value.
    multiples = values / np.repeat(per_cell(np.minimum, values), lengths)
    rescaled = np.mean(np.abs(multiples - np.round(multiples))[multiples > 1.001] < 0.02) if multiples.max() > 2 else 0
    if whole.mean() >= 0.5 and values.max() > 5 and rescaled < 0.99:
        return "counts"  # estimated, as where reads are shared among genes
    may_be_logs = values.max() <= _LARGEST_LOG  # of deep cells, their sums can be nearly equal too
    if rescaled > 0.9 or (len(totals) > 1 and _all_near(totals, np.median(totals), 1e-4 if may_be_logs else 0.01)):
        return "normalized"
    if not may_be_logs:
        return "normalized" if whole.mean() < 0.2 and np.median(totals) > _LEAST_FPKM_TOTAL else "counts"
    return "log2_per_million" if _per_million(per_cell(np.add, np.exp2(values) - 1)) else "lognorm"


def _all_near(totals: np.ndarray, target: float, tolerance: float = 0.01) -> bool:
    return bool(np.all(np.abs(totals / target - 1) < tolerance))


def _per_million(totals: np.ndarray) -> bool:
    """Some genes may have been left out since."""
    return bool(totals.max() < 1.01e6 and np.median(totals) > 0.8e6)
