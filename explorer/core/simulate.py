"""Simulated UMI counts with a known truth, for teaching, tests and benchmarks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from explorer.core.errors import Refusal
from explorer.core.parallel import each, spans
from explorer.core.populations import SHAPES, numbered

if TYPE_CHECKING:
    from anndata import AnnData

_QUANTILES = 2**19  # a gene is drawn by one look-up in a table of its profile's quantiles
_MITOCHONDRIAL = 10
_STATES = 4
_BURST = 0.8  # chance that a transcript comes alone; the others make the counts overdispersed
_OF_THE_SAMPLE = 0.2  # the share of a cell's transcripts that follow its sample, if there are several
_CHUNK = 256


def simulate(
    cells: int = 3000, genes: int = 18_000, types: int = 22, depth: int = 2750, seed: int = 0,
    shape: str = "nested", samples: int = 1,
) -> "AnnData":  # fmt: skip
    """Draw cells of a known `shape`: nested, rare, continuum, one or awkward. The truth is in `obs`.

    Cells differ in depth (median `depth` UMIs), and a few continuous states cut across all types.
    Each of several `samples` shifts some genes in all its cells.
    """
    drawn = Simulation.of(cells, genes, types, depth, seed, shape, samples)
    return drawn.annotated(sparse.vstack(list(drawn.pieces()), format="csr"))


@dataclass(frozen=True, eq=False)
class Simulation:
    """Each cell's transcripts come from a few profiles: its type's, the states' and its sample's."""

    genes: int
    seed: int
    tables: np.ndarray
    profiles: np.ndarray  # cells by sources
    draws: np.ndarray  # how many bursts come from each
    truth: dict[str, Any]

    @classmethod
    def of(cls, cells: int, genes: int, types: int, depth: int, seed: int, shape: str, samples: int) -> "Simulation":
        if not (1 <= types <= min(cells, 500) and 50 <= genes <= 65_000 and depth >= 10):
            raise Refusal("Simulate 1 to 500 types, no fewer cells, 50 to 65,000 genes and a depth of 10 or more.")
        if shape not in SHAPES or not 1 <= samples <= 100:
            raise Refusal(f"Simulate 1 to 100 samples, and one of the shapes {', '.join(SHAPES)}.")
        rng, plan = np.random.default_rng(seed), SHAPES[shape]
        base, levels = _levels(rng, genes, plan.profiles(types))
        population, first_state = plan.draw(rng, cells, types), len(levels) - _STATES
        levels[:first_state] = plan.reshape(levels[:first_state])
        bursts = 1 + (rng.lognormal(np.log(depth), 0.35, cells) * _BURST).astype(np.int64)
        shares = rng.dirichlet([100 if plan.has_states else 1e6] + [1] * _STATES, cells)
        truth = population.truth | ({"state": 100 * shares[:, 1]} if plan.has_states else {})
        shares = np.column_stack([shares[:, :1] * population.shares, shares[:, 1:]])
        profiles = np.column_stack([population.profiles, np.tile(first_state + np.arange(_STATES), (cells, 1))])
        if samples > 1:
            sample = rng.permutation(cells) % samples
            shares = np.column_stack([shares * (1 - _OF_THE_SAMPLE), np.full(cells, _OF_THE_SAMPLE)])
            profiles, truth["sample"] = np.column_stack([profiles, len(levels) + sample]), numbered("sample", sample)
            levels = np.vstack([levels, base + _changes(rng, samples, genes, 0.08, 1.6)])
        return cls(genes, seed, _tables(levels), profiles, rng.multinomial(bursts, shares), truth)

    def pieces(self) -> Iterator[sparse.csr_matrix]:
        """The counts, some cells at a time."""

        def draw(rows: slice) -> sparse.csr_matrix:
            rng, draws = np.random.default_rng([self.seed, rows.start]), self.draws[rows]
            source = np.repeat(self.profiles[rows], draws.ravel())
            gene = self.tables[source, rng.integers(_QUANTILES, size=len(source))]
            cell = np.repeat(np.arange(len(draws)), draws.sum(axis=1))
            size = rng.geometric(_BURST, len(gene)).astype(np.float32)
            return sparse.csc_matrix((size, (cell, gene)), shape=(len(draws), self.genes)).tocsr()

        return each(draw, spans(len(self.draws), _CHUNK), progress=True)

    def annotated(self, counts: sparse.csr_matrix | None) -> "AnnData":
        import pandas as pd
        from anndata import AnnData

        obs = pd.DataFrame(self.truth, index=[f"cell{i + 1}" for i in range(len(self.draws))])
        names = [f"{'MT-' if g < _MITOCHONDRIAL else ''}SIM{g + 1}" for g in range(self.genes)]
        return AnnData(counts, obs=obs, var=pd.DataFrame(index=names), uns={"source": "simulated"})


def _changes(rng: np.random.Generator, groups: int, genes: int, share: float, spread: float) -> np.ndarray:
    return rng.normal(0, spread, (groups, genes)) * (rng.random((groups, genes)) < share)


def _levels(rng: np.random.Generator, genes: int, types: int) -> tuple[np.ndarray, np.ndarray]:
    """The log rates that all cells share; and those of each type, then of each state."""
    kind, base = np.arange(types), rng.normal(0, 1.9, genes)
    lineages, families, own = (_changes(rng, types, genes, *how) for how in ((0.10, 1.2), (0.04, 1.1), (0.025, 1.0)))
    states = base + _changes(rng, _STATES, genes, 0.02, 2.0)
    return base, np.vstack([base + lineages[kind // 4] + families[kind // 2] + own, states])


def _tables(levels: np.ndarray) -> np.ndarray:
    rates = np.exp(levels)
    rates[:, :_MITOCHONDRIAL] = 0.003 * rates.sum(axis=1, keepdims=True)
    steps = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    return np.array([np.searchsorted(r.cumsum() / r.sum(), steps).astype(np.uint16) for r in rates])
