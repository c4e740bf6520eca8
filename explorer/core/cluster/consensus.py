from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.kmeans import KMeans
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.linkage import Ward, link
from explorer.core.cluster.louvain import Louvain
from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.declare import setting

STANDARD_VOTERS = Leiden(0.25), Leiden(0.5), Leiden(1), Louvain(0.5), KMeans(), Ward()


@dataclass(frozen=True)
class Consensus(TreeMethod):
    name = "consensus"
    label = "Consensus"
    library = "scipy"
    family = "Ensemble"
    input = "partitions"
    max_cells = 6000
    citation = "Fred and Jain 2005, IEEE Transactions on Pattern Analysis and Machine Intelligence 27:835"
    about = "Joins the cells that most of several partitions put together. Voters that share a fault pass it on."

    voters: tuple[str, ...] = setting(
        tuple, (), "Voters", "The pins or annotations that vote; by default Leiden thrice, Louvain, k-means and Ward.",
        among="partitions",
    )  # fmt: skip

    def tree(self, data: np.ndarray, seed: int) -> Tree:
        """An unassigned cell, -1, is together with no other."""
        from scipy.spatial.distance import pdist

        votes = np.where(data < 0, -1 - np.arange(len(data))[:, None], data)
        return Tree.of_linkage(link(pdist(votes, "hamming"), "average"))
