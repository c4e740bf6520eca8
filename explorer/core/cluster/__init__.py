"""Clustering methods. To add one, declare it in a file of its own and list it here."""

from explorer.core.cluster.affinity import AffinityPropagation
from explorer.core.cluster.communities import FastGreedy, Infomap, LabelPropagation, Walktrap
from explorer.core.cluster.consensus import Consensus
from explorer.core.cluster.density import Dbscan, DensityPeaks, Hdbscan
from explorer.core.cluster.divisive import Divisive
from explorer.core.cluster.kmeans import KMeans
from explorer.core.cluster.kmedoids import KMedoids
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.linkage import Hierarchical, Ward
from explorer.core.cluster.louvain import Louvain
from explorer.core.cluster.method import Method
from explorer.core.cluster.mixtures import Dirichlet, GaussianMixture
from explorer.core.cluster.som import SelfOrganizingMap
from explorer.core.cluster.spectral import Spectral

USUAL: tuple[type[Method], ...] = Leiden, Louvain, Walktrap, KMeans, Ward
_OTHERS: tuple[type[Method], ...] = (
    Infomap, FastGreedy, LabelPropagation, Spectral, KMedoids, Hierarchical, Divisive, GaussianMixture, Dirichlet,
    Dbscan, Hdbscan, DensityPeaks, SelfOrganizingMap, AffinityPropagation, Consensus,
)  # fmt: skip
METHODS = {method.name: method for method in (*USUAL, *_OTHERS)}
