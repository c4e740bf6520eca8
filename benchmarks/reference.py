"""How well labels carry over between studies of blood cells, also when the reference lacks a lineage."""

import re
from collections.abc import Iterator
from itertools import permutations

import anndata
import numpy as np

from benchmarks.inputs import engine, pipeline, real
from explorer.core.grouping import UNASSIGNED
from explorer.engine.naming import transferring

_LINEAGES = {"progenitor": "CD34", "NK": "NK", "B": "^B|CD19", "myeloid": "Mono|^DC", "T": r"\bT\b|CD[48]\+"}


def _lineages(labels: np.ndarray) -> np.ndarray:
    known = {own: next((name for name, form in _LINEAGES.items() if re.search(form, own)), own) for own in set(labels)}
    return np.array([known[own] for own in labels])


def reference() -> Iterator[str]:
    studies = [anndata.read_h5ad(path) for path in real("pbmc3k_seurat", "zheng_sorted10", "kang_ifnb")]
    studies = [own[own.obs["batch"] == own.obs["batch"].iloc[0]] if "batch" in own.obs else own for own in studies]
    right, left_out, rejected = [], [], []
    for query, known in permutations(studies, 2):
        stages = pipeline(query.copy(), qc=False)
        truth, theirs = (_lineages(own.obs["label"].to_numpy()) for own in (query, known))
        for lacking in ("", "B", "NK", "myeloid", "T"):
            labels = engine.get(transferring(stages, pipeline(known[theirs != lacking].copy()).data, "label")).labels
            if lacking:
                rejected.append(np.mean(labels[truth == lacking] == UNASSIGNED))
            else:
                shared = np.isin(truth, theirs)
                right.append(np.mean(_lineages(labels)[shared] == truth[shared]))
                left_out.append(np.mean(labels[shared] == UNASSIGNED))
    yield f"Of the cells of shared lineages, {np.mean(right):.0%} get the right one; {np.mean(left_out):.0%} get none"
    yield f"Of a lineage that the reference lacks, {np.mean(rejected):.0%} are unassigned: {np.round(rejected, 1)}"
