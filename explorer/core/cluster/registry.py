"""All methods. To add one, declare it in a file of its own and list it here."""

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
from explorer.core.cluster.published.backspin import BackSpin
from explorer.core.cluster.published.dendrosplit import DendroSplit
from explorer.core.cluster.published.icgs import Icgs
from explorer.core.cluster.published.on_reductions import CellTree, Cidr
from explorer.core.cluster.published.on_tsne import ConCluster, Monocle2
from explorer.core.cluster.published.pcareduce import PcaReduce
from explorer.core.cluster.published.rare import GiniClust, RaceId
from explorer.core.cluster.published.saic import Saic
from explorer.core.cluster.published.sc3 import Sc3
from explorer.core.cluster.published.scrat import Scrat
from explorer.core.cluster.published.scvdmc import ScVdmc
from explorer.core.cluster.published.simlr import Simlr
from explorer.core.cluster.published.sincera import Sincera
from explorer.core.cluster.published.snn_cliq import SnnCliq
from explorer.core.cluster.published.tscan import Tscan
from explorer.core.cluster.som import SelfOrganizingMap
from explorer.core.cluster.spectral import Spectral

USUAL: tuple[type[Method], ...] = Leiden, Louvain, Walktrap, KMeans, Ward
_OTHERS: tuple[type[Method], ...] = (
    Infomap, FastGreedy, LabelPropagation, Spectral, KMedoids, Hierarchical, Divisive, GaussianMixture, Dirichlet,
    Dbscan, Hdbscan, DensityPeaks, SelfOrganizingMap, AffinityPropagation, Consensus,
)  # fmt: skip
PUBLISHED: tuple[type[Method], ...] = (
    Sc3, ConCluster, PcaReduce, Cidr, DendroSplit, BackSpin, Sincera, Icgs, CellTree, SnnCliq, Simlr, Tscan, Monocle2,
    Scrat, Saic, RaceId, GiniClust, ScVdmc,
)  # fmt: skip
METHODS = {method.name: method for method in (*USUAL, *_OTHERS, *PUBLISHED)}
