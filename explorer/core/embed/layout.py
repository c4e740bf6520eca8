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


def exponential_weights(gaps: np.ndarray, total: float | None = None, entropy: float | None = None) -> np.ndarray:
    """exp(-rate * gap), each row's rate chosen so that its sum, or its entropy, is as given."""
    gaps = gaps / (gaps.mean(axis=1, keepdims=True) + np.float32(1e-20))
    log_rate, step = np.zeros((len(gaps), 1), np.float32), np.float32(5)
    for _ in range(16):
        scaled = gaps * np.exp(log_rate)
        weights = np.exp(-np.minimum(scaled, 60))
        sums = np.einsum("ij->i", weights)
        too_flat = sums > total if entropy is None else np.log(sums) + np.vecdot(weights, scaled) / sums > entropy
        log_rate += np.where(too_flat, step, -step)[:, None]
        step /= 2
    return weights
