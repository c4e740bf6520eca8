"""Marker tables and pseudobulk counts."""

import re

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.core.grouping import UNASSIGNED, Grouping
from explorer.core.parallel import each, spans
from explorer.engine.export.gathered import Gathered
from explorer.engine.report import Start, marker_table
from explorer.engine.work import ALL
from explorer.io.dataset import Dataset
from explorer.io.results import file_name


def tables(start: Start, gathered: Gathered) -> dict[str, pd.DataFrame]:
    """All but `run`'s own, by their files' stems."""
    whole, rows = gathered.whole, gathered.found[ALL].kept.rows
    known = gathered.work.names
    # Unnamed cells are no group, like those that a method leaves unassigned.
    names = Grouping((known.codes - 1) % len(known), (*known.names[1:], UNASSIGNED)).take(rows)
    found = {"dropped": gathered.dropped} if gathered.work.drops else {}
    if names.count > 1:
        found["markers_by_name"] = marker_table(start, whole, names).rename(columns={"cluster": "name"})
    for number, (name, own) in enumerate(gathered.found.items()):
        if name != ALL and (groups := own.clusters.groups).count > 1:
            found[f"markers_zoom{number}_{file_name(name)}"] = marker_table(start, gathered.pipelines[name], groups)
    samples = whole.samples or whole.annotation(whole.data.sample)
    for by, groups in (("cluster", gathered.found[ALL].clusters.groups), ("name", names)):
        if whole.are_counts and groups.count:
            counts, design = pseudobulk(whole.data, rows, groups, samples and samples.take(rows), by)
            found |= {f"pseudobulk_by_{by}": counts, f"pseudobulk_by_{by}_design": design}
    return found


def pseudobulk(
    data: Dataset, rows: np.ndarray, groups: Grouping, samples: Grouping | None, by: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Genes by pools of one sample's cells in one group; and each pool's row, with what its sample's cells share."""
    samples, cells = samples or Grouping(np.zeros(len(rows), np.int32), ("all",)), groups.assigned
    pairs = groups.codes[cells].astype(np.int64) * len(samples) + samples.codes[cells]
    pools, first, pool, sizes = np.unique(pairs, return_index=True, return_inverse=True, return_counts=True)
    members = sparse.csc_matrix((np.ones(len(cells)), (pool, np.arange(len(cells)))))
    chunks = spans(len(cells), data.matrix.chunk_rows)
    sums = np.zeros((len(pools), len(data.genes)))
    for part in each(lambda span: (members[:, span].tocsr() @ data.matrix.rows(rows[cells[span]])).tocoo(), chunks):
        sums[part.row, part.col] += part.data
    design = pd.DataFrame({by: groups.labels[cells[first]], "sample": samples.labels[cells[first]], "cells": sizes})
    # R reads these as they are, and the number keeps apart what the underscores would confuse.
    names = [re.sub(r"[^0-9A-Za-z]+", "_", f"p{n}_{g}_{s}") for n, (g, s, _) in enumerate(design.to_numpy(), 1)]
    for name, own in data.categories.items():
        constant = len(np.unique(samples.codes * np.int64(len(own)) + own.codes[rows])) == len(samples)
        if constant and len(own) > 1 and name not in (*design, "pool"):
            design[name] = own.labels[rows[cells[first]]]
    design.insert(0, "pool", names)
    counts = pd.DataFrame(np.rint(sums.T).astype(np.int64), columns=names)
    counts.insert(0, "gene", data.genes)
    return counts, design
