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

_LARGEST_LOG = 25  # log2 of 33 million


def judge(sample: Any) -> str:
    """The kind of a sample of cells (rows)."""
    rows = sparse.csr_matrix(sample, dtype=np.float64, copy=True)
    rows.data[~np.isfinite(rows.data)] = 0
    rows.eliminate_zeros()
    rows = rows[np.diff(rows.indptr) > 0]
    if np.all(rows.data == np.round(rows.data)):
        return "counts"
    if rows.data.min() < 0:
        return "scaled"
    totals = np.asarray(rows.sum(axis=1)).ravel()
    if _all_near(totals, 1e6):
        return "per_million"
    if len(totals) > 1 and _all_near(totals, np.median(totals)):
        return "normalized"
    if rows.data.max() > _LARGEST_LOG:
        return "counts"  # estimated counts, or FPKM: both need the cells' totals evened out
    rows.data = np.exp2(rows.data) - 1
    return "log2_per_million" if _all_near(np.asarray(rows.sum(axis=1)), 1e6) else "lognorm"


def _all_near(totals: np.ndarray, target: float) -> bool:
    return bool(np.all(np.abs(totals / target - 1) < 0.01))
