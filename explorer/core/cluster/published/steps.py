"""What several pipelines have in common."""

import numpy as np

from explorer.core.cluster.kmeans import fit_centres
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.method import clamp_clusters
from explorer.core.embed.tsne import Tsne
from explorer.core.graph.neighbors import find_neighbors
from explorer.core.graph.snn import NeighborGraph

FAMILY = "Published pipelines"
LISTED_GENES = 10
SHOWN_CELLS = 300  # in a heatmap


def possible(count: int, points: np.ndarray) -> tuple[int, tuple[str, ...]]:
    return clamp_clusters(count, len(np.unique(points, axis=0)))


def k_means(points: np.ndarray, count: int, seed: int, starts: int = 3) -> np.ndarray:
    return fit_centres(points, count, starts, random_state=seed).labels_


def t_sne(points: np.ndarray, seed: int) -> np.ndarray:
    layout = Tsne()
    return layout.run(points, find_neighbors(points, min(layout.reach, len(points) - 1), seed), seed).xy


def leidens_count(points: np.ndarray, seed: int) -> int:
    step = NeighborGraph(int(np.clip(np.sqrt(len(points)), 2, 20)))
    return Leiden().run(step.run(find_neighbors(points, min(step.neighbors, len(points) - 1), seed)), seed).count


def z_scores(values: np.ndarray) -> np.ndarray:
    """Of each column."""
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-6)


def scree_bend(points: np.ndarray, fewest: int, most: int = 10) -> int:
    """Where two straight lines that meet fit the first 20 standard deviations best."""
    spread = points.std(axis=0, dtype=np.float64)[:20]
    x = np.arange(1, len(spread) + 1)

    def misfit(bend: int) -> float:
        design = np.column_stack([np.ones(len(x)), x, np.maximum(x - bend, 0)])
        return float(np.square(design @ np.linalg.lstsq(design, spread)[0] - spread).sum())

    return min(len(x), min(range(fewest, most + 1), key=misfit))


def evenly(order: np.ndarray, most: int = SHOWN_CELLS) -> np.ndarray:
    return order[np.linspace(0, len(order) - 1, min(len(order), most)).astype(int)]


def group_means(values: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """Of an empty group, zeros."""
    members = (labels == np.arange(count)[:, None]).astype(values.dtype)
    return members @ values / np.maximum(members.sum(axis=1, keepdims=True), 1)
