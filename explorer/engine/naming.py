"""The stages that help to name cells: suggestions, gates, a reference, gene sets."""

from collections.abc import Mapping, Sequence

import numpy as np

from explorer.core.cluster.leiden import Leiden
from explorer.core.errors import Refusal
from explorer.core.graph.neighbors import Neighbors
from explorer.core.grouping import UNASSIGNED, Grouping
from explorer.core.markers.gene_index import GeneIndex
from explorer.core.markers.moments import moments
from explorer.core.naming.gate import Range, gated
from explorer.core.naming.gene_lists import GeneList
from explorer.core.naming.set_scores import overdispersion, set_scores
from explorer.core.naming.suggest import Suggestion, suggest
from explorer.core.naming.transfer import GENES, transfer
from explorer.core.preprocess.normalize import Expression
from explorer.core.preprocess.variable_genes import GeneScores
from explorer.engine.pipeline import Pipeline
from explorer.engine.settings import Settings
from explorer.engine.stage import Stage, digest
from explorer.io.dataset import Dataset

_PATCHES = Leiden(2)
_NEIGHBORS = 10


def suggestions(own: Pipeline, whole: Pipeline, lists: Sequence[GeneList]) -> Stage[list[list[Suggestion]]]:
    """The whole data set's clusters set the scale: among T cells alone, CD3 would not stand out."""

    def averages(index: GeneIndex, groups: Grouping) -> np.ndarray:
        return np.array(moments(index, groups).averages())[:, : groups.count]

    def match(here: np.ndarray, everywhere: np.ndarray) -> list[list[Suggestion]]:
        mean, detected = np.concatenate([here, everywhere], axis=1) if here is not everywhere else here
        return suggest(mean, detected, here.shape[1], lists, own.data.find_gene, own.data.genes)

    parents = tuple(Stage("Averaging the genes", averages, (p.gene_index, p.clusters)) for p in (own, whole))
    return Stage("Matching marker lists", match, parents, (lists, _names(own.data)))


def gating(pipeline: Pipeline, gate: Mapping[str, Range]) -> Stage[np.ndarray]:
    ranges = {gene_number(pipeline.data, name): own for name, own in gate.items()}
    return Stage("Gating", lambda index: gated(index, ranges), (pipeline.gene_index,), ranges)


def gene_number(data: Dataset, name: str) -> int:
    if (gene := data.find_gene(name)) is None:
        raise Refusal(f"There is no gene {name} in these data.")
    return gene


def transferring(own: Pipeline, reference: Dataset, column: str) -> Stage[Grouping]:
    theirs, labels = Pipeline(reference, Settings.of(reference, qc=False)), reference.categories[column]

    def carry(
        cells: Expression, ours: GeneScores, near: Neighbors, patches: Grouping, known: Expression, other: GeneScores
    ) -> Grouping:
        pairs = {
            gene: twin for twin, name in enumerate(reference.genes) if (gene := own.data.find_gene(name)) is not None
        }
        here, there = np.array(list(pairs), int), np.array(list(pairs.values()), int)
        used = _most_variable(ours, here) | _most_variable(other, there)
        groups = labels.take(known.rows)
        real = [name.lower() not in (UNASSIGNED, "(missing)", "unknown") for name in groups.names]
        if not any(real):
            raise Refusal(f"The reference's {column} holds no labels.")
        profiles, names = known.group_means(groups, there[used])[real], tuple(np.array(groups.names, object)[real])
        return transfer(cells, here[used], near.indices[:, :_NEIGHBORS], patches, profiles, names)

    ours = own.expression, own.gene_scores, own.neighbors(_NEIGHBORS), own.clusters_by(_PATCHES)
    parents, names = (*ours, theirs.expression, theirs.gene_scores), (_names(own.data), _names(reference))
    return Stage("Carrying labels over", carry, parents, (labels, names))


def _most_variable(scores: GeneScores, among: np.ndarray) -> np.ndarray:
    """A mask over `among`."""
    return (np.argsort(np.argsort(-scores.score[among], kind="stable")) < GENES) & ~np.isnan(scores.score[among])


def ranking(pipeline: Pipeline, lists: Sequence[GeneList]) -> Stage[np.ndarray]:
    data, seed = pipeline.data, pipeline.settings.seed

    def rank(values: Expression) -> np.ndarray:
        return overdispersion(values, [_numbers(data, own) for own in lists], seed)

    return Stage("Ranking the gene sets", rank, (pipeline.expression,), (hash(tuple(lists)), _names(data), seed))


def scoring(pipeline: Pipeline, genes: GeneList) -> Stage[np.ndarray]:
    members = np.isin(np.arange(len(pipeline.data.genes)), _numbers(pipeline.data, genes))
    return Stage(
        "Scoring the set", lambda own: set_scores(own, [members])[:, 0], (pipeline.expression,), digest(members)
    )


def _numbers(data: Dataset, genes: GeneList) -> np.ndarray:
    return np.unique([gene for name in genes.genes if (gene := data.find_gene(name)) is not None]).astype(int)


def _names(data: Dataset) -> int:
    """Stages are keyed by the values alone, but these depend on what the genes are called."""
    return hash(tuple(data.genes))
