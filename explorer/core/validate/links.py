"""How much more the clusters are linked, within and between, than chance predicts."""

import numpy as np
from scipy import sparse

from explorer.core.graph.graph import Graph
from explorer.core.graph.modularity import edges_between
from explorer.core.grouping import Grouping


def weights_between(graph: Graph, codes: np.ndarray, count: int) -> sparse.csr_matrix:
    """Groups by groups. Each edge counts from both ends."""
    between = edges_between(graph, codes)
    between.resize(count, count)
    within = np.bincount(codes, graph.strength, count) - np.asarray(between.sum(axis=1)).ravel()
    return sparse.csr_matrix(between + sparse.diags(np.maximum(within, 0)))


def modularity(graph: Graph, clusters: Grouping) -> float:
    """At resolution 1. Unassigned cells add nothing."""
    links = weights_between(graph, clusters.codes, len(clusters))
    shares = np.asarray(links.sum(axis=1)).ravel() / links.sum()
    return float((links.diagonal() / links.sum() - shares**2)[: clusters.count].sum())


def pairwise_modularity(graph: Graph, clusters: Grouping, most: int) -> np.ndarray:
    """bluster's ratios of observed to expected weight, among the first clusters."""
    links, shown = weights_between(graph, clusters.codes, len(clusters)), min(clusters.count, most)
    strength = np.asarray(links.sum(axis=1)).ravel()
    with np.errstate(invalid="ignore"):
        return links[:shown, :shown].toarray() * strength.sum() / np.outer(strength[:shown], strength[:shown])
