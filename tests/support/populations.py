"""Counts of one population, with all that can pass for a second."""

import anndata
import numpy as np
from scipy import sparse

KINDS = "plain", "depth", "gradient", "even gradient", "batches", "bent path"


def one_population(kind, cells, seed, genes=600):
    rng = np.random.default_rng(seed)
    logs, obs = np.tile(rng.normal(0, 1.2, genes), (cells, 1)), {}
    effect = rng.normal(0, 1, genes) * (rng.random(genes) < 0.2)
    if "gradient" in kind:
        logs += np.outer(rng.uniform(-1, 1, cells) if kind == "even gradient" else rng.normal(0, 0.5, cells), effect)
    if kind == "bent path":
        time, turned = rng.uniform(-1, 1, cells), rng.permutation(effect)
        logs += np.outer(np.minimum(time, 0), effect) + np.outer(np.maximum(time, 0), turned)
    if kind == "batches":
        second = np.arange(cells) < cells / rng.choice([2, 5, 21])
        logs += np.outer(second, effect)
        obs["sample"] = np.where(second, "a", "b")
    depth = 1500 * rng.lognormal(0, 0.8 if kind == "depth" else 0.3, (cells, 1))
    means = depth * np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    return anndata.AnnData(sparse.csr_matrix(rng.poisson(means * rng.gamma(5, 0.2, means.shape)), dtype="f4"), obs)
