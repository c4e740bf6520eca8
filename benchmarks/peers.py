"""The whole job in scranpy or scanpy, as one process: peers.py PEER INPUT.h5ad... OUT

Both get the settings of the default pipeline and every core. This file imports nothing of ours,
so it can run in an environment of its own. Inputs before the last only warm it up.
"""

import json
import os
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

GENES, PCS, NEIGHBORS = 2000, 25, 15
THREADS = os.cpu_count() or 1
seconds: dict[str, float] = {}
_last = time.perf_counter()


def lap(stage: str) -> None:
    global _last
    now = time.perf_counter()
    seconds[stage], _last = now - _last, now


def scranpy_logs(counts: Any) -> Any:
    """Log values, genes by cells, as a concrete float64 matrix: scranpy's fastest input."""
    import numpy as np

    totals = np.asarray(counts.sum(axis=1)).ravel()
    logs = counts.astype(np.float64)
    logs.data *= np.repeat(totals.mean() / totals, np.diff(logs.indptr))
    np.log1p(logs.data, out=logs.data)
    logs.data /= np.log(2)
    return logs.T


def run_scranpy(path: str) -> tuple[Any, Any, Any]:
    import anndata
    import numpy as np
    import scranpy

    data = anndata.read_h5ad(path)
    data.X.data = data.X.data.astype(np.int32)
    lap("read")
    mito = {"mito": np.asarray(data.var_names.str.startswith("MT-"))}
    metrics = scranpy.compute_rna_qc_metrics(data.X.T, mito, num_threads=THREADS)
    keep = scranpy.filter_rna_qc_metrics(scranpy.suggest_rna_qc_thresholds(metrics), metrics).astype(bool)
    names, logs = data.obs_names[keep], scranpy_logs(data.X[keep])
    del data
    fit = scranpy.model_gene_variances(logs, num_threads=THREADS)
    genes = scranpy.choose_highly_variable_genes(fit["statistics"]["residual"], top=GENES)
    lap("genes")
    pcs = scranpy.run_pca(logs[genes], number=PCS, num_threads=THREADS)["components"]
    lap("pca")
    # One search serves both (UMAP takes 15 by default), and layout and clustering run side by side.
    found = scranpy.run_all_neighbor_steps(
        pcs,
        run_tsne_options=None,
        build_snn_graph_options={"num_neighbors": NEIGHBORS},
        cluster_graph_options={"method": "leiden", "leiden_resolution": 1},
        num_threads=THREADS,
    )
    labels = np.asarray(found["cluster_graph"]["membership"])
    lap("clusters and umap")
    scranpy.score_markers(logs, labels, num_threads=THREADS)
    lap("markers")
    return names, labels, found["run_umap"]


def run_scanpy(path: str) -> tuple[Any, Any, Any]:
    import anndata
    import numpy as np
    import scanpy as sc
    from scipy.stats import median_abs_deviation

    sc.settings.n_jobs = THREADS
    data = anndata.read_h5ad(path)
    lap("read")
    totals = np.asarray(data.X.sum(axis=1)).ravel()
    mito = np.asarray(data.X[:, data.var_names.str.startswith("MT-")].sum(axis=1)).ravel() / totals
    keep = np.ones(data.n_obs, bool)
    for worse in (-np.log2(totals), -np.log2(np.diff(data.X.indptr)), mito):
        keep &= worse <= np.median(worse) + 3 * median_abs_deviation(worse, scale="normal")
    data = data[keep].copy()
    sc.pp.normalize_total(data)
    sc.pp.log1p(data)
    sc.pp.highly_variable_genes(data, n_top_genes=GENES)
    lap("genes")
    sc.pp.pca(data, n_comps=PCS, svd_solver="covariance_eigh")
    lap("pca")
    sc.pp.neighbors(data, n_neighbors=NEIGHBORS)
    sc.tl.leiden(data, resolution=1, flavor="igraph", n_iterations=2)
    sc.tl.umap(data)
    lap("clusters and umap")
    sc.tl.rank_genes_groups(data, "leiden", method="wilcoxon")
    lap("markers")
    return data.obs_names, data.obs["leiden"].to_numpy(), data.obsm["X_umap"]


if __name__ == "__main__":
    peer, *sources, out = sys.argv[1:]
    for source in sources:
        cells, clusters, umap = {"scranpy": run_scranpy, "scanpy": run_scanpy}[peer](source)
    import pandas as pd

    Path(out).mkdir(parents=True, exist_ok=True)
    table = pd.DataFrame({"cell": cells, "cluster": clusters, "umap_1": umap[:, 0], "umap_2": umap[:, 1]})
    table.to_csv(Path(out, "cells.csv"), index=False)
    Path(out, "summary.json").write_text(json.dumps({"seconds": seconds, "versions": {peer: version(peer)}}))
