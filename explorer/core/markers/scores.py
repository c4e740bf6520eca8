"""scran's scoreMarkers: three effect sizes for each pair of clusters, summarised for each cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from explorer.core.declare import Step, setting
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.markers.auc import batch_size, pairwise_auc
from explorer.core.markers.effects import pairwise_effects
from explorer.core.markers.gene_index import GeneIndex
from explorer.core.markers.moments import Moments, moments
from explorer.core.markers.summaries import SUMMARIES, summarize
from explorer.core.parallel import each, spans

_ROUNDING = 1e-5  # of a mean AUC summed in float32
EFFECTS = ("auc", "cohen", "lfc_detected")
COLUMNS = (
    "average",
    "other_average",
    "detected",
    "other_detected",
    *(f"{s}_{e}" for e in EFFECTS for s in SUMMARIES),
)


@dataclass(frozen=True)
class MarkerScoring(Step):
    name = "markers"
    label = "Scoring markers"
    citation = "Lun, McCarthy and Marioni 2016, F1000Research 5:2122"

    block: str | None = setting(
        str,
        None,
        "Compare within",
        "An annotation, such as the sample: cells are compared only with others of the same one. By default the batch.",
        among="categories",
        unset="All cells together",
    )
    lfc: float = setting(
        float,
        0.0,
        "Least log fold change",
        "Count only the part of a difference that exceeds this.",
        bounds=(0, 10),
        slider=(0, 3, 0.25),
    )


@dataclass(frozen=True, eq=False)
class Comparisons:
    """All that the clusters' scores have in common."""

    index: GeneIndex = field(metadata={"shared": True})
    clusters: Grouping
    blocks: Grouping | None
    lfc: float
    pooled: Moments
    blocked: Moments
    average: np.ndarray  # clusters by genes
    detected: np.ndarray
    confounded: np.ndarray  # clusters by clusters: the two share no block

    @classmethod
    def of(cls, index: GeneIndex, clusters: Grouping, blocks: Grouping | None, lfc: float) -> "Comparisons":
        if clusters.count < 2:
            raise Refusal("Markers are not defined for a single cluster: there is no other to compare it with.")
        pooled = moments(index, clusters)
        blocked = pooled if blocks is None else moments(index, clusters, blocks)
        present = np.zeros((len(clusters), blocked.block.max() + 1), bool)
        present[blocked.cluster, blocked.block] = True
        return cls(index, clusters, blocks, lfc, pooled, blocked, *blocked.averages(), ~(present @ present.T))

    def auc(self, batch: slice) -> np.ndarray:
        auc = pairwise_auc(self.index, self.clusters, self.blocks, batch, self.lfc)
        if (confounded := self.confounded[batch]).any():
            auc[confounded] = pairwise_auc(self.index, self.clusters, None, batch, self.lfc)[confounded]
        return auc

    def effects(self, cluster: int, auc: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each effect, clusters by genes, given the cluster's row of `auc`."""
        cohen, detection = pairwise_effects(self.blocked, cluster, self.lfc)
        if (confounded := self.confounded[cluster]).any():
            cohen[confounded], detection[confounded] = (
                e[confounded] for e in pairwise_effects(self.pooled, cluster, self.lfc)
            )
        return auc, cohen, detection

    def score(
        self, cluster: int, auc: np.ndarray, against: Sequence[int] | None = None, genes: np.ndarray | None = None
    ) -> "Scores":
        """One cluster against some others, for some genes; by default all."""
        others = np.delete(np.arange(self.clusters.count), cluster) if against is None else np.array(against)
        columns: list[np.ndarray] = []
        for values in (self.average, self.detected):
            values = values if genes is None else values.take(genes, axis=1)
            columns += [values[cluster], values[others].mean(axis=0)]
        for values in self.effects(cluster, auc):
            columns.extend(summarize(values[others], genes))
        return Scores(dict(zip(COLUMNS, columns, strict=True)), others[self.confounded[cluster, others]])

    def top_table(self, genes: int) -> dict[str, np.ndarray]:
        """Each cluster's best genes by mean AUC, as columns. Clusters count from 1; genes are indices."""

        count = self.clusters.count

        def top(cluster: int, auc: np.ndarray) -> dict[str, np.ndarray]:
            rough = (auc[:count].sum(axis=0) - auc[cluster]) / (count - 1)
            near_best = np.flatnonzero(rough >= np.sort(rough)[-genes:][0] - _ROUNDING)
            scores = self.score(cluster, auc, genes=near_best)
            best = scores.best_first()[:genes]
            confounded = " ".join(self.clusters.names[other] for other in scores.confounded)
            return (
                {"cluster": np.full(len(best), cluster + 1), "gene": near_best[best]}
                | {name: values[best] for name, values in scores.columns.items()}
                | {"confounded_with": np.full(len(best), confounded, object)}
            )

        tables: list[dict[str, np.ndarray]] = []
        for batch in batches(len(self.clusters), self.index.genes):
            areas = list(enumerate(self.auc(batch), batch.start))[: count - batch.start]
            tables += each(lambda pair: top(*pair), areas, progress=True)
        return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def best_of_each(table: dict[str, np.ndarray], usable: np.ndarray, clusters: int, most: int) -> list[int]:
    """From a `top_table`, the same number of the `usable` genes for each of the first clusters, and none twice."""
    genes: list[int] = []
    for cluster in range(clusters):
        best = table["gene"][usable[table["gene"]] & (table["cluster"] == cluster + 1)].tolist()
        genes += [gene for gene in best if gene not in genes][: max(1, most // clusters)]
    return genes


def batches(clusters: int, genes: int, most: int | None = None) -> list[slice]:
    """The runs of clusters whose AUCs are computed together."""
    return spans(clusters, min(batch_size(clusters, genes), most or clusters))


@dataclass(frozen=True, eq=False)
class Scores:
    """One cluster's scores: a value for each gene in each column."""

    columns: dict[str, np.ndarray]
    confounded: np.ndarray  # the clusters that it was compared with across blocks

    def best_first(self, by: str = "mean_auc") -> np.ndarray:
        """The genes in order, undefined last. Equal ones go by their difference in mean."""
        values = self.columns[by] if by.startswith("rank") else -self.columns[by]
        return np.lexsort((self.columns["other_average"] - self.columns["average"], values))
