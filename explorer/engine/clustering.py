"""The stages from the prepared cells to a partition, by any method and at any size."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from explorer.core.cluster.consensus import STANDARD_VOTERS
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.method import Method
from explorer.core.cluster.representatives import Representatives
from explorer.core.cluster.seen import Seen
from explorer.core.cluster.survey import Survey
from explorer.core.cluster.trace import Moment
from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.distances import OF_GENES, pairwise
from explorer.core.errors import Refusal
from explorer.core.graph.graph import Graph
from explorer.core.graph.neighbors import Neighbors, find_neighbors
from explorer.core.graph.snn import NeighborGraph
from explorer.core.grouping import Grouping
from explorer.core.preprocess.normalize import Expression
from explorer.core.preprocess.pca import Components
from explorer.engine.preparation import Preparation
from explorer.engine.settings import usual_neighbors
from explorer.engine.stage import Stage

# One search serves every k up to its size, and which one serves depends on k alone.
_SEARCH_SIZES = (20, 50, 90, 200, 500, 1500)
_MOST_NEIGHBORS = 200_000_000


@dataclass(frozen=True, eq=False)
class Clustering(Preparation):
    suggested: bool = field(default=False, kw_only=True)  # the resolution was not given

    def neighbors(self, at_least: int) -> Stage[Neighbors]:
        size, seed = next(size for size in _SEARCH_SIZES if size >= at_least), self.settings.seed

        def search(pcs: Components) -> Neighbors:
            cells = len(pcs.scores)
            if cells * size > _MOST_NEIGHBORS:
                raise Refusal(f"{at_least} neighbours for each of {cells:,} cells are too many to hold. Choose fewer.")
            return find_neighbors(pcs.scores, min(size, cells - 1), seed)

        return Stage("Finding neighbours", search, (self.components,), (size, seed), True)

    @cached_property
    def graph(self) -> Stage[Graph]:
        step = self.settings.graph
        return Stage(step.label, step.run, (self.neighbors(step.neighbors),), step)

    @cached_property
    def survey(self) -> Stage[Survey]:
        seed = self.settings.seed
        return Stage("Suggesting a resolution", lambda graph: Survey.of(graph, seed), (self.graph,), seed, True)

    @property
    def lacks_resolution(self) -> bool:
        return self.settings.method.lacks_resolution and not self.settings.reuse.reuse_labels

    def following(self, survey: Survey) -> Self:
        """With the suggestion written into the settings, so that it is recorded, and resampling does not ask anew."""
        settings = replace(self.settings, method=self.settings.method.following(survey))
        return replace(self, settings=settings, suggested=True)

    @cached_property
    def clusters(self) -> Stage[Grouping]:
        merges = self.data.focus.merges

        def merge(groups: Grouping) -> Grouping:
            while together := merges.get(repr(groups)):
                groups = groups.merging(together)
            return groups

        return Stage("Merging clusters", merge, (self.unmerged,), merges) if merges else self.unmerged

    @cached_property
    def unmerged(self) -> Stage[Grouping]:
        return self.or_saved(self._found())

    def _found(self) -> Stage[Grouping]:
        if (labels := self.annotation(name := self.settings.reuse.reuse_labels)) is None:
            return self.clusters_by(self.settings.method)
        notes = (f"The clusters are the file's own {name}.",)
        return Stage(
            self.settings.reuse.label,
            lambda kept: replace(labels.take(kept.rows), notes=notes),
            (self.kept,),
            (name, labels),
        )

    def clusters_by(self, method: Method) -> Stage[Grouping]:
        if isinstance(method, TreeMethod):
            parents = (self.tree_by(method),) if method.clusters else (self.tree_by(method), self._graph_for(method))
            return Stage("Cutting the tree", method.cut, parents, method, True)
        seed, counted, caveats = self.settings.seed, method.lacks_count, self._caveats(method)
        if method.lacks_resolution:
            return Stage(
                f"Clustering with {method.label}", lambda graph, survey: method.following(survey).run(graph, seed),
                (self.graph, self.survey), (method, seed), True,
            )  # fmt: skip

        def run(some: Representatives, given: Any, *leiden: Grouping) -> Grouping:
            found = Grouping.by_size(np.zeros(len(some.cells), int))
            if not _all_alike(given):
                found = (method.counting(leiden[0].count) if counted else method).run(given, seed)
            notes = caveats + _notes_of(given) + ("There are as many clusters as Leiden finds by default.",) * counted
            return some.extend(replace(found, notes=notes + found.notes))

        leiden = (self._with_default_graph.clusters_by(Leiden()),) if counted else ()
        return Stage(f"Clustering with {method.label}", run, (*self.input_of(method), *leiden), (method, seed), True)

    def trace(self, found: Grouping) -> Stage[tuple[Moment, ...]]:
        """The method's steps towards the clusters that it has `found`."""
        method, seed = self.settings.method.counting(found.count), self.settings.seed
        parents = self.input_of(method)[1:]
        return Stage("Following the steps", lambda given: method.trace(given, seed), parents, (method, seed))

    def tree_by(self, method: TreeMethod) -> Stage[Tree]:
        uncut, seed, caveats = replace(method, clusters=None), self.settings.seed, self._caveats(method)

        def build(some: Representatives, given: Any) -> Tree:
            one_leaf = Tree.of_linkage(np.empty((0, 4)), np.zeros(len(some.cells), int))
            tree = one_leaf if _all_alike(given) else uncut.tree(given, seed)
            return some.extend_tree(replace(tree, notes=caveats + _notes_of(given)))

        return Stage(f"Clustering with {method.label}", build, self.input_of(method), (uncut, seed), True)

    @cached_property
    def _with_default_graph(self) -> "Clustering":
        """For methods whose controls leave the graph out, and must not depend on it."""
        return replace(self, settings=replace(self.settings, graph=NeighborGraph(usual_neighbors(self.data))))

    def _graph_for(self, method: Method) -> Stage[Graph]:
        return self.graph if method.input == "graph" else self._with_default_graph.graph

    def _caveats(self, method: Method) -> tuple[str, ...]:
        if self.settings.harmony.batch or self.settings.pca.regress:
            if getattr(method, "distance", "") in OF_GENES:
                return ("This distance compares genes, so batch correction and regression do not reach it.",)
            if method.input == "cells":
                return ("This method reads the genes' own values, which batch correction and regression do not reach.",)
        return ()

    def input_of(self, method: Method) -> tuple[Stage[Representatives], Stage[Any]]:
        """The cells that the method sees, and what it sees of them."""
        most, seed = method.max_cells, self.settings.seed
        most = most if most and self.data.size > most else None
        some = Stage(
            "Choosing cells", lambda pcs: Representatives.of(pcs.scores, most, seed), (self.components,), (most, seed)
        )
        points = Stage("Choosing cells", lambda own, pcs: pcs.scores[own.cells], (some, self.components))
        if method.input == "graph":
            step = self.settings.graph

            def build(own: np.ndarray) -> Graph:
                return step.run(find_neighbors(own, min(step.neighbors, len(own) - 1), seed))

            return some, Stage(step.label, build, (points,), step) if most else self.graph
        if method.input == "distances":
            distance = getattr(method, "distance", "euclidean")
            rows = (
                Stage("Choosing genes", _dense, (some, self.expression, self.genes)) if distance in OF_GENES else points
            )
            return some, Stage("Measuring distances", lambda given: pairwise(given, distance), (rows,), distance)
        if method.input == "cells":
            samples = self.samples

            def see(own: Representatives, values: Expression, genes: np.ndarray, pcs: np.ndarray) -> Seen:
                values = values.take(own.cells)
                return Seen(values, genes, pcs, samples and samples.take(values.rows))

            return some, Stage(
                "Choosing cells", see, (some, self.expression, self.genes, points), samples, transient=True
            )
        return some, points if method.input == "pcs" else self._votes(some, getattr(method, "voters", ()))

    def _votes(self, some: Stage[Representatives], names: tuple[str, ...]) -> Stage[np.ndarray]:
        def gather(own: Representatives, *voters: Grouping) -> np.ndarray:
            return np.column_stack([np.where(v.codes < v.count, v.codes, -1)[own.cells] for v in voters])

        def kept_of(voter: Grouping) -> Stage[Grouping]:
            return Stage("Gathering votes", lambda kept: voter.take(kept.rows), (self.kept,), voter)

        named = [kept_of((self.data.categories | self.data.pins)[name]) for name in names]
        return Stage(
            "Gathering votes", gather, (some, *(named or map(self._with_default_graph.clusters_by, STANDARD_VOTERS)))
        )


def _notes_of(given: Any) -> tuple[str, ...]:
    return given.notes if isinstance(given, Graph) else ()


def _dense(some: Representatives, expression: Expression, genes: np.ndarray) -> np.ndarray:
    return expression.take(some.cells).dense(genes)


def _all_alike(given: Any) -> bool:
    """Libraries fail in many ways on cells that do not differ."""
    given = given.pcs if isinstance(given, Seen) else given
    return isinstance(given, np.ndarray) and bool(np.all(given[1] == given[0]) and np.all(given == given[0]))
