"""Reference values and real data, which are not part of the repository. Tests that need them skip without them."""

import json
import os
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io

from tests.support.data import grouping

FOLDER = os.environ.get("CLUSTER_MICROSCOPE_TEST_DATA")
# Labelled public data sets, on which accuracy is measured.
PANEL = (
    "zheng_sorted10", "mixology_5cl_10x", "mixology_3cl_10x", "goolam", "yan", "pbmc3k_seurat", "baron_mouse1",
    "packer_worm_embryo", "paul15_240genes", "cao_worm_neurons", "mca_bladder",
)  # fmt: skip


def outside(name):
    if not FOLDER:
        pytest.skip("CLUSTER_MICROSCOPE_TEST_DATA is not set")
    return Path(FOLDER, name)


class Reference:
    """500 blood cells, and what scran, bluster, Seurat and igraph compute from them in R."""

    def __init__(self, folder):
        self.folder = folder

    def table(self, name):
        return pd.read_csv(next(self.folder.glob(f"{name}.csv*")), float_precision="round_trip")

    def json(self, name):
        return json.loads((self.folder / f"{name}.json").read_text())

    def matrix(self, name):
        return io.mmread(self.folder / f"{name}.mtx.gz").T.tocsr()

    @cached_property
    def cells(self):
        return self.table("input_cells")

    @cached_property
    def genes(self):
        return self.table("input_genes")["gene"].to_numpy(object)

    @cached_property
    def pcs(self):
        return np.ascontiguousarray(self.table("input_pcs").filter(like="PC"), np.float32)

    @cached_property
    def clusters(self):
        return grouping(self.cells["cluster"])

    @cached_property
    def blocks(self):
        return grouping(self.cells["block"])
