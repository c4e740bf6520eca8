"""Clustering methods. To add one, declare it in a file of its own and list it here."""

from explorer.core.cluster.kmeans import KMeans
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.louvain import Louvain
from explorer.core.cluster.method import Method
from explorer.core.cluster.walktrap import Walktrap
from explorer.core.cluster.ward import Ward

METHODS: dict[str, type[Method]] = {method.name: method for method in (Leiden, Louvain, Walktrap, KMeans, Ward)}
