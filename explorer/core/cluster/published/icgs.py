from dataclasses import dataclass, replace

import numpy as np

from explorer.core.cluster.linkage import link, link_square
from explorer.core.cluster.published.steps import FAMILY, LISTED_GENES, z_scores
from explorer.core.cluster.seen import Seen
from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.findings import Findings, Genes

_RHO, _PARTNERS, _FEWEST_GENES = 0.3, 3, 50
_ROUNDS, _MOST_MODULES, _MOST_GENES, _MOST_IN_A_MODULE = 3, 30, 3000, 60


@dataclass(frozen=True)
class Icgs(TreeMethod):
    name = "icgs"
    label = "ICGS"
    family = FAMILY
    input = "cells"
    max_cells = 4000
    citation = "after Olsson et al. 2016, Nature 537:698"
    about = "Finds modules of correlated genes around guide genes, and clusters cells on those. A type needs a module."
    departures = (
        "The threshold of 0.3 falls until 50 genes pass; average linkage and Ward replace HOPACH, and cells are "
        "compared "
        "by their modules' means; guides are not preferred for being transcription factors. From memory."
    )

    def tree(self, data: Seen, seed: int) -> Tree:
        from scipy.cluster.hierarchy import fcluster

        values = data.values()
        usable = np.argsort(-values.var(axis=0), kind="stable")[:_MOST_GENES]
        z = z_scores(values[:, usable])
        correlation = z.T @ z / len(z)
        linked = np.sort(correlation, axis=1)[:, -min(_PARTNERS + 1, len(usable))]
        rho = min(_RHO, np.sort(linked)[-min(_FEWEST_GENES, len(usable))])
        genes = np.flatnonzero(linked >= rho)
        for _ in range(_ROUNDS):
            own = correlation[np.ix_(genes, genes)]
            labels = (
                fcluster(link_square(np.maximum(1 - own, 0), "average"), 1 - rho / 2, "distance")
                if len(genes) > 1
                else np.ones(1, int)
            )
            sizes = np.bincount(labels)
            largest = [
                m for m in np.argsort(-sizes, kind="stable")[:_MOST_MODULES] if sizes[m] >= min(_PARTNERS, sizes.max())
            ]
            guides = [genes[labels == m][own[np.ix_(labels == m, labels == m)].sum(axis=1).argmax()] for m in largest]
            nearest = [np.argsort(-correlation[guide], kind="stable")[:_MOST_IN_A_MODULE] for guide in guides]
            modules = [
                near[: max(1, (correlation[guide, near] >= rho).sum())]
                for guide, near in zip(guides, nearest, strict=True)
            ]
            genes = np.unique(np.concatenate(modules))
        lists = tuple(Genes("A guide gene and its module", data.genes[usable[own[:LISTED_GENES]]]) for own in modules)
        means = np.column_stack([z[:, own].mean(axis=1) * len(own) ** 0.25 for own in modules])
        return replace(Tree.of_linkage(link(means, "ward")), findings=Findings(lists=lists))
