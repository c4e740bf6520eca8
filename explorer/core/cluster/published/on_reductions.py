"""Two pipelines that are Ward's method in a space of their own."""

from dataclasses import dataclass, replace

from explorer.core.cluster.linkage import link
from explorer.core.cluster.published.steps import FAMILY, LISTED_GENES, scree_bend
from explorer.core.cluster.seen import Seen
from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.findings import Findings, Genes
from explorer.core.preprocess.cidr import coordinates
from explorer.core.preprocess.reduction import topics_setting
from explorer.core.preprocess.topics import Topics


@dataclass(frozen=True)
class Cidr(TreeMethod):
    name = "cidr"
    label = "CIDR"
    family = FAMILY
    input = "cells"
    max_cells = 4000
    citation = "after Lin, Troup and Ho 2017, Genome Biology 18:59"
    about = "Ward on a distance that takes a zero beside a low value for a dropout. It passes over weak markers."
    departures = (
        "Only zeros count as dropouts, among the variable genes; 1,500 cells set the coordinates; the graph picks the "
        "cut, not the Calinski-Harabasz index."
    )

    def tree(self, data: Seen, seed: int) -> Tree:
        points = coordinates(data.expression, data.genes, 20, seed)
        return Tree.of_linkage(link(points[:, : scree_bend(points, 4)], "ward"))


@dataclass(frozen=True)
class CellTree(TreeMethod):
    name = "celltree"
    label = "cellTree"
    family = FAMILY
    input = "cells"
    max_cells = 4000
    citation = "after duVerle et al. 2016, BMC Bioinformatics 17:363"
    about = "Takes each cell for a mixture of topics, and clusters the mixtures by Ward. Types may share a topic."
    departures = (
        "The number of topics is set, not chosen by evidence; values are not rounded; Ward on Hellinger distances "
        "replaces the spanning tree. From memory."
    )

    topics: int = topics_setting()

    def tree(self, data: Seen, seed: int) -> Tree:
        found = Topics.of(data.expression, data.genes, data.pcs, self.topics, seed)
        names = [f"Topic {number + 1}" for number in range(found.shares.shape[1])]
        lists = tuple(Genes(name, data.genes[found.own_genes(place, LISTED_GENES)]) for place, name in enumerate(names))
        findings = Findings(dict(zip(names, found.shares.T, strict=True)), lists=lists)
        return replace(Tree.of_linkage(link(found.scores, "ward")), findings=findings)
