"""Per-cell quality measures, and the filter on their outliers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer.core.declare import Step, setting
from explorer.core.errors import Refusal
from explorer.core.matrix import Matrix
from explorer.core.parallel import kernel, run_each, spans

MIN_CELLS = 10

_MITOCHONDRIAL = re.compile(r"mt[-:]", re.IGNORECASE)
# Not the kinases RPS6KA1 and kin, whose names only begin alike.
_RIBOSOMAL = re.compile(r"rp(?:[sl]\d+(?:[alxy]\d?)?|sa|lp\d)$", re.IGNORECASE)


def mitochondrial(genes: Sequence[str] | np.ndarray) -> np.ndarray:
    return np.array([bool(_MITOCHONDRIAL.match(gene)) for gene in genes], bool)


def ribosomal(genes: Sequence[str] | np.ndarray) -> np.ndarray:
    return np.array([bool(_RIBOSOMAL.match(gene)) for gene in genes], bool)


@dataclass(frozen=True, eq=False)
class Quality:
    total: np.ndarray
    detected: np.ndarray
    mito_percent: np.ndarray


@dataclass(frozen=True, eq=False)
class KeptCells:
    rows: np.ndarray
    notes: tuple[str, ...]


def measure(matrix: Matrix, mito: np.ndarray) -> Quality:
    sums = np.zeros((matrix.cells, 2))
    run_each(
        lambda s: _sum_rows(matrix.indptr[s.start :], matrix.indices, matrix.data, mito, sums[s]),
        spans(matrix.cells, matrix.chunk_rows),
    )
    total = sums[:, 0].copy()
    return Quality(total, np.diff(matrix.indptr), 100 * sums[:, 1] / np.where(total > 0, total, 1))


@kernel
def _sum_rows(indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, subset: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(sums)):
        total = part = 0.0
        for e in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            total += data[e]
            if subset[indices[e]]:
                part += data[e]
        sums[row, 0], sums[row, 1] = total, part


def mad_limits(values: np.ndarray, mads: float) -> tuple[float, float]:
    """The median less and plus so many MADs. A MAD of zero says nothing of the spread: no limits then."""
    median = np.median(values)
    mad = 1.4826 * np.median(np.abs(values - median))
    return (median - mads * mad, median + mads * mad) if mad > 0 else (-np.inf, np.inf)


@dataclass(frozen=True)
class CellFilter(Step):
    name = "filter"
    label = "Filtering cells"
    citation = "McCarthy et al. 2017, Bioinformatics 33:1179"

    qc: bool = setting(
        bool, True, "Filter cells", "Drop cells whose counts, genes or mitochondrial share are outliers."
    )
    mads: float = setting(
        float,
        3.0,
        "Outlier limit (MADs)",
        "How far from the median a cell must be to be dropped.",
        bounds=(1, 20),
        slider=(1, 8, 0.5),
    )

    def run(self, quality: Quality, are_counts: bool) -> KeptCells:
        real = np.flatnonzero(quality.detected)
        notes = []
        if empty := len(quality.detected) - len(real):
            notes.append(f"{empty:,} cells with no counts at all were left out.")
        rows = real
        if self.qc and len(real):
            # Sums of transformed values say nothing of depth or of damage.
            worse = {"few genes": -np.log2(quality.detected[real])}
            if are_counts:
                worse["few counts"] = -np.log2(quality.total[real])
                worse["a high mitochondrial share"] = quality.mito_percent[real]
            flags = {why: values > mad_limits(values, self.mads)[1] for why, values in worse.items()}
            rows = real[~np.any(list(flags.values()), axis=0)]
            if reasons := [f"{flag.sum():,} with {why}" for why, flag in flags.items() if flag.any()]:
                notes.append(f"Quality control dropped {len(real) - len(rows):,} cells: {', '.join(reasons)}.")
        if len(rows) < MIN_CELLS:
            raise Refusal(f"Too few cells to cluster: {len(rows)} usable, and at least {MIN_CELLS} are needed.")
        return KeptCells(rows, tuple(notes))
