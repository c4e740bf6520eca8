"""What every layout declares, and the plainest one."""

from dataclasses import dataclass

import numpy as np

from explorer.core.declare import Step
from explorer.core.graph.neighbors import Neighbors


@dataclass(frozen=True, eq=False)
class Positions:
    xy: np.ndarray  # cells by 2, float32
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout(Step):
    @property
    def reach(self) -> int:
        """How many neighbours of each cell `run` needs."""
        return 1

    def run(self, pcs: np.ndarray, found: Neighbors, seed: int) -> Positions:
        raise NotImplementedError


@dataclass(frozen=True)
class PcaLayout(Layout):
    name = "pca"
    label = "PCA"

    def run(self, pcs: np.ndarray, found: Neighbors, seed: int) -> Positions:
        return Positions(np.array(pcs[:, :2], np.float32))


def start_from_pcs(pcs: np.ndarray, spread: float, rng: np.random.Generator) -> np.ndarray:
    """The first two components at a given standard deviation, jittered so that no two cells coincide."""
    scaled = pcs[:, :2] / (pcs[:, :2].std(axis=0) + 1e-12) + rng.normal(0, 1e-3, (len(pcs), 2))
    return np.ascontiguousarray(spread * scaled, np.float32)
