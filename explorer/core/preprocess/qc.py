"""Per-cell quality measures, and the filter on their outliers."""

from dataclasses import dataclass

import numpy as np

from explorer.core.declare import Step, setting
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.matrix import Matrix
from explorer.core.parallel import kernel, run_each, spans

MIN_CELLS = 10
MEASURES = {"total": "Total counts", "detected": "Genes detected", "mito_percent": "Mitochondrial %"}
_FAULTS = {"total": "few counts", "detected": "few genes", "mito_percent": "a high mitochondrial share"}
_FEWEST_FOR_OWN_LIMITS = 20


@dataclass(frozen=True, eq=False)
class Quality:
    total: np.ndarray
    detected: np.ndarray
    mito_percent: np.ndarray


@dataclass(frozen=True, eq=False)
class KeptCells:
    rows: np.ndarray
    notes: tuple[str, ...]
    limits: dict[str, np.ndarray]  # for each measure that was used, one for each sample; NaN for none

    def __post_init__(self) -> None:
        if len(self.rows) < MIN_CELLS:
            raise Refusal(f"Too few cells to cluster: {len(self.rows)} usable, and at least {MIN_CELLS} are needed.")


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

    sample: str | None = setting(
        str, None, "Samples",
        "The annotation that names the samples; each gets its own limits, doublets and gene trend.",
        among="categories", unset="All cells are one sample",
    )  # fmt: skip
    qc: bool = setting(
        bool, True, "Filter cells",
        "Drop cells whose counts, genes or mitochondrial share are outliers; a finished analysis is not filtered "
        "unasked.",
    )  # fmt: skip
    mads: float = setting(
        float, 3.0, "Low limit (MADs)",
        "How far below the median a cell's counts or genes must be for it to be dropped.",
        bounds=(1, 20), slider=(1, 8, 0.5),
    )  # fmt: skip
    mito_mads: float = setting(
        float, 3.0, "Mito. limit (MADs)",
        "How far above the median its mitochondrial share must be for a cell to be dropped.",
        bounds=(1, 100), slider=(1, 10, 0.5),
    )  # fmt: skip

    def run(self, quality: Quality, are_counts: bool, samples: Grouping | None = None) -> KeptCells:
        real = quality.detected > 0
        notes = [f"{(~real).sum():,} cells with no counts at all were left out."] * (not real.all())
        if not (self.qc and real.any()):
            return KeptCells(np.flatnonzero(real), tuple(notes), {})
        samples = samples or Grouping(np.zeros(len(real), np.int32), ("",))
        groups = [cells[real[cells]] for cells in samples.members()]
        limits, flags = {}, {}
        for name in MEASURES if are_counts else ["detected"]:  # sums of transformed values say nothing of a cell
            values = getattr(quality, name)
            pooled = self._limit(name, values[real])
            limits[name] = np.array(
                [self._limit(name, values[g]) if len(g) >= _FEWEST_FOR_OWN_LIMITS else pooled for g in groups]
            )
            own = limits[name][samples.codes]
            flags[name] = real & (values > own if name == "mito_percent" else values < own)
        dropped = np.any(list(flags.values()), axis=0)
        if reasons := [f"{flag.sum():,} with {_FAULTS[name]}" for name, flag in flags.items() if flag.any()]:
            notes.append(f"Quality control dropped {dropped.sum():,} cells: {', '.join(reasons)}.")
        if reasons and len(samples) > 1:
            lost = [
                f"{name} lost {dropped[g].sum():,} of {len(g):,}" for name, g in zip(samples.names, groups, strict=True)
            ]
            notes.append(f"Each {self.sample} has its own limits: {', '.join(lost[:24])}{', …' * (len(lost) > 24)}.")
        return KeptCells(np.flatnonzero(real & ~dropped), tuple(notes), limits)

    def _limit(self, name: str, values: np.ndarray) -> float:
        if name == "mito_percent":
            limit = mad_limits(values, self.mito_mads)[1]
            return limit if np.isfinite(limit) else np.nan
        return 2 ** mad_limits(np.log2(values), self.mads)[0] or np.nan
