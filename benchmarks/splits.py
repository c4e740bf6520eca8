"""How often the split test calls pieces of one population distinct, and true types."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

import anndata
import numpy as np
import pandas as pd

import explorer
from benchmarks.inputs import engine, pipeline, real
from explorer.engine.pipeline import Pipeline
from explorer.engine.twin import TWINS, Twin
from tests.support.populations import KINDS, one_population


def _verdicts(data: anndata.AnnData, types: np.ndarray | None = None, **options: object) -> list[str]:
    return _of(pipeline(data, qc=False, **options), types)


def _of(stages: Pipeline, types: np.ndarray | None) -> list[str]:
    """Of each nearest pair of the clusters found; with `types`, only of pairs whose commonest types differ."""
    groups = engine.get(stages.clusters)
    found = {frozenset((own.cluster, own.neighbor)): own.verdict for own in engine.get(stages.splits(groups))}
    if types is None:
        return list(found.values())
    commonest = pd.crosstab(groups.codes, types[engine.get(stages.kept).rows]).idxmax(axis=1)
    return [verdict for pair, verdict in found.items() if commonest[list(pair)].nunique() == 2]


def splits() -> Iterator[str]:
    false: dict[str, list[str]] = {kind: [] for kind in (*KINDS, "shuffled")}
    for seed, (cells, resolution) in enumerate(product((300, 1000, 4000, 10_000), (0.5, 1, 2))):
        for kind in KINDS:
            false[kind] += _verdicts(one_population(kind, cells, seed), resolution=resolution)
    for seed, (cells, types) in enumerate(product((1500, 6000, 25_000), (3, 4, 6, 8))):
        data = explorer.simulate(cells, 3000, types, 2500, seed, shape="continuum")
        for resolution in (0.1, 0.25, 0.5, 1, 2):
            false.setdefault("sharply bent path", []).extend(_verdicts(data, resolution=resolution))
    for path in real("pbmc3k_seurat", "baron_mouse1", "mixology_3cl_10x"):
        counts = anndata.read_h5ad(path).X
        shuffled = np.random.default_rng(0).permuted(counts[:, counts.getnnz(axis=0) > 20].toarray(), axis=0)
        for resolution in (1, 2):
            false["shuffled"] += _verdicts(anndata.AnnData(shuffled), resolution=resolution)
    for path, seed in product(real("pbmc3k_seurat", "kang_ifnb", "zheng_sorted10"), range(2)):
        for kind in TWINS:
            stages = Twin.of(pipeline(path, seed=seed), kind)
            false.setdefault(f"our {kind}", []).extend(_of(stages, None))
    true: dict[str, list[str]] = {}
    for path in real("mixology_3cl_10x", "mixology_5cl_10x", "zheng_sorted10"):
        data = anndata.read_h5ad(path)
        types = data.obs["label"].astype(str).str.replace(r"^CD[48]\+.*", "T", regex=True).to_numpy()
        for resolution in (0.02, 0.05, 0.1, 0.25, 0.5):
            true.setdefault(path.stem, []).extend(_verdicts(data, types, resolution=resolution))
    for title, parts in (("One population", false), ("Different types", true)):
        yield from (f"{name}: {dict(Counter(own))}" for name, own in parts.items())
        every = np.concatenate(list(parts.values()))
        yield f"{title}: {(every == 'distinct').sum()} of {len(every)} pairs are called distinct"
