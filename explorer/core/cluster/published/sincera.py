from dataclasses import dataclass

from explorer.core.cluster.linkage import link_square
from explorer.core.cluster.published.steps import FAMILY, z_scores
from explorer.core.cluster.seen import Seen
from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.distances import pairwise


@dataclass(frozen=True)
class Sincera(TreeMethod):
    name = "sincera"
    label = "SINCERA"
    family = FAMILY
    input = "cells"
    max_cells = 3000
    citation = "after Guo et al. 2015, PLoS Computational Biology 11:e1004575"
    about = "Average linkage on the correlation of genes scaled within each sample. Scaling gives noise a voice too."
    departures = "It takes the variable genes; the graph picks the cut, not the rule of no single cells. From memory."

    def tree(self, data: Seen, seed: int) -> Tree:
        values = data.values()
        for cells in data.by_sample():
            values[cells] = z_scores(values[cells])
        return Tree.of_linkage(link_square(pairwise(values, "pearson"), "average"))
