"""Simulated UMI counts with a known truth, for teaching, tests and benchmarks."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from explorer.core.errors import Refusal
from explorer.core.parallel import each, spans

if TYPE_CHECKING:
    from anndata import AnnData

_QUANTILES = 2**19  # a gene is drawn by one look-up in a table of its profile's quantiles
_MITOCHONDRIAL = 10
_STATES = 4
_BURST = 0.8  # chance that a transcript comes alone; the others make the counts overdispersed


def simulate(cells: int = 3000, genes: int = 18_000, types: int = 22, depth: int = 2750, seed: int = 0) -> "AnnData":
    """Draw cells of nested types: lineages divide into families, and families into types.

    Types differ in abundance, cells differ in depth (median `depth` UMIs), and a few continuous
    states cut across all types. The truth is in `obs`: `lineage`, `family` and `type`.
    """
    import pandas as pd
    from anndata import AnnData

    if not (1 <= types <= min(cells, 500) and 50 <= genes <= 65_000 and depth >= 10):
        raise Refusal("Simulate 1 to 500 types, no fewer cells, 50 to 65,000 genes and a depth of 10 or more.")
    rng = np.random.default_rng(seed)
    tables = _profiles(rng, genes, types)
    abundance = rng.lognormal(0, 0.6, types)
    kind = rng.permutation(np.searchsorted(abundance.cumsum() / abundance.sum(), np.arange(cells) / cells))
    bursts = 1 + (rng.lognormal(np.log(depth), 0.35, cells) * _BURST).astype(np.int64)
    # Each cell's transcripts come from its type's profile and, a few in a hundred, from the states.
    shares = rng.dirichlet([100] + [1] * _STATES, cells)
    draws = rng.multinomial(bursts, shares)
    profile = np.column_stack([kind, np.tile(types + np.arange(_STATES), (cells, 1))])

    def draw(rows: slice) -> sparse.csr_matrix:
        rng = np.random.default_rng([seed, rows.start])
        source = np.repeat(profile[rows], draws[rows].ravel())
        gene = tables[source, rng.integers(_QUANTILES, size=len(source))]
        cell = np.repeat(np.arange(rows.stop - rows.start), bursts[rows])
        size = rng.geometric(_BURST, len(gene)).astype(np.float32)
        return sparse.csc_matrix((size, (cell, gene)), shape=(cell[-1] + 1, genes)).tocsr()

    counts = sparse.vstack(list(each(draw, spans(cells, 256), progress=True)), format="csr")
    truth = {"lineage": kind // 4, "family": kind // 2, "type": kind}
    obs = pd.DataFrame(
        {
            level: pd.Categorical(code).rename_categories(lambda c, p=level: f"{p} {c + 1}")
            for level, code in truth.items()
        },
        index=[f"cell{i + 1}" for i in range(cells)],
    )
    names = [f"{'MT-' if g < _MITOCHONDRIAL else ''}SIM{g + 1}" for g in range(genes)]
    return AnnData(counts, obs=obs, var=pd.DataFrame(index=names), uns={"source": "simulated"})


def _profiles(rng: np.random.Generator, genes: int, types: int) -> np.ndarray:
    """Quantile tables of each type's expression, then of each state's."""

    def changes(groups: int, share: float, spread: float) -> np.ndarray:
        return rng.normal(0, spread, (groups, genes)) * (rng.random((groups, genes)) < share)

    kind = np.arange(types)
    base = rng.normal(0, 1.9, genes)
    level = (
        base + changes(types, 0.10, 1.2)[kind // 4] + changes(types, 0.04, 1.1)[kind // 2] + changes(types, 0.025, 1.0)
    )
    rates = np.exp(np.vstack([level, base + changes(_STATES, 0.02, 2.0)]))
    rates[:, :_MITOCHONDRIAL] = 0.003 * rates.sum(axis=1, keepdims=True)
    steps = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    return np.array([np.searchsorted(r.cumsum() / r.sum(), steps).astype(np.uint16) for r in rates])
