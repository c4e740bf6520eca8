"""The stages of robustness curves: the present graph method, and its rivals."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from explorer.core.cluster import METHODS
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.method import Method
from explorer.core.cluster.resolution import ResolutionMethod
from explorer.core.errors import Refusal
from explorer.core.graph.graph import Graph
from explorer.core.graph.rewire import rewired
from explorer.core.grouping import Grouping
from explorer.core.preprocess.pca import Components
from explorer.core.validate.curve_tests import Difference, differences
from explorer.core.validate.robustness import replicate
from explorer.engine.clustering import Clustering
from explorer.engine.presets import PRESETS
from explorer.engine.settings import Settings
from explorer.engine.stage import Stage, digest
from explorer.engine.sweep import parse_values
from explorer.io.dataset import Dataset

GRAPH_METHODS = {name: method for name, method in METHODS.items() if method.input == "graph"}
YARDSTICKS = ("random", "twin")
MOST_RIVALS = 8

Rival = dict[str, Any] | str  # options that differ, or one of the yardsticks


@dataclass(frozen=True, eq=False)
class _OneCloud(Clustering):
    """The same steps on one Gaussian cloud with the components' covariance."""

    @cached_property
    def components(self) -> Stage[Components]:
        seed = self.settings.seed

        def draw(real: Components) -> Components:
            spread, rng = np.atleast_2d(np.cov(real.scores.T)), np.random.default_rng(seed)
            points = rng.multivariate_normal(np.zeros(len(spread)), spread, len(real.scores), check_valid="ignore")
            return replace(real, scores=points.astype(np.float32))

        return Stage("Making the noise twin", draw, (Clustering(self.data, self.settings).components,), seed)


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    graph: Stage[Graph]
    method: Method
    seed: int

    @classmethod
    def of(cls, name: str, data: Dataset, options: dict[str, Any], rival: Rival, weighted: bool) -> "Curve":
        settings = Settings.of(data, **options | ({} if isinstance(rival, str) else rival))
        if settings.reuse.reuse_labels:
            raise Refusal("The file's own labels cannot be made again on a rewired graph. Choose a method.")
        method, seed = settings.method, settings.seed
        if method.input != "graph":
            usable = ", ".join(GRAPH_METHODS)
            raise Refusal(f"Rewiring changes the graph, which {method.label} does not use. These do: {usable}.")
        graph = (_OneCloud if rival == "twin" else Clustering)(data, settings).input_of(method)[1]
        if not weighted:
            graph = Stage("Dropping the weights", lambda own: replace(own, weights=np.ones_like(own.weights)), (graph,))
        if rival == "random":
            graph = Stage(
                "Shuffling the graph", lambda own: rewired(own, 1, np.random.default_rng(seed)), (graph,), seed
            )
            if isinstance(method, ResolutionMethod) and getattr(method, "objective", "") != "cpm":
                method = replace(method, resolution=max(method.resolution, 1))  # or it would be one cluster
        return cls(name, graph, method, seed)

    @cached_property
    def before(self) -> Stage[Grouping]:
        """The clusters of the graph as it is."""

        def run(graph: Graph) -> Grouping:
            method = (
                self.method.counting(Leiden().run(graph, self.seed).count) if self.method.lacks_count else self.method
            )
            return method.run(graph, self.seed)

        return Stage(f"Clustering with {self.method.label}", run, (self.graph,), ("graph", self.method, self.seed))


def curves(data: Dataset, options: dict[str, Any], rivals: dict[str, Rival], weighted: bool) -> list[Curve]:
    """The first is of the settings as given."""
    if len(rivals) > MOST_RIVALS:
        raise Refusal(f"Up to {MOST_RIVALS} rivals can be compared at once, and there are {len(rivals)}.")
    own = Curve.of("observed", data, options, {}, weighted)
    if not all(isinstance(rival, str) for rival in rivals.values()) and own.method.name not in rivals:
        own = replace(own, name=own.method.name)
    return [own, *(Curve.of(name, data, options, rival, weighted) for name, rival in rivals.items())]


def one_replicate(some: list[Curve], number: int) -> Stage[np.ndarray]:
    """Curves by measures by levels. Curves on one graph share its rewirings."""
    places: dict[tuple[str, int], list[int]] = {}
    for place, curve in enumerate(some):
        places.setdefault((curve.graph.key, curve.seed), []).append(place)

    def of_one_graph(together: list[Curve]) -> Stage[np.ndarray]:
        seed = together[0].seed, number

        def run(graph: Graph, *before: Grouping) -> np.ndarray:
            methods = [curve.method.counting(old.count) for curve, old in zip(together, before, strict=True)]
            return replicate(graph, methods, before, seed)

        return Stage("Rewiring the graph", run, (together[0].graph, *(curve.before for curve in together)), seed, True)

    parts = tuple(of_one_graph([some[place] for place in own]) for own in places.values())
    order = np.argsort(np.concatenate(list(places.values())))
    return Stage("Rewiring the graph", lambda *found: np.concatenate(found)[order], parts, order.tolist())


def testing(found: list[np.ndarray]) -> Stage[dict[tuple[int, int], Difference]]:
    """Of each pair of finished curves."""
    return Stage("Testing the curves", lambda: differences(found), (), digest(*found))


def parse_rivals(text: str) -> dict[str, Rival]:
    """From text such as "random louvain leiden:resolution=1,neighbors=10 scanpy"."""
    lists: list[list[str]] = []
    for word in re.findall(r"[^\s,:]+", text):
        if "=" in word and lists and lists[-1][0] not in YARDSTICKS:
            lists[-1].append(word)
        else:
            lists.append([word.lower()])
    return {" ".join(words): _rival(*words) for words in lists}


def _rival(name: str, *changes: str) -> Rival:
    if name in YARDSTICKS:
        return name
    if name not in METHODS and name not in PRESETS:
        known = ", ".join([*GRAPH_METHODS, *PRESETS, *YARDSTICKS])
        raise Refusal(f"There is nothing called {name!r} to compare against. There are: {known}.")
    options = {"method": name} if name in METHODS else PRESETS[name][1] | {"clusters": None}
    for option, _, text in (change.partition("=") for change in changes):
        if not (values := parse_values(option := option.replace("-", "_"), text)):
            raise Refusal(f"The option {option} needs a value.")
        options |= {option: values[0]} | dict.fromkeys(["clusters"] * (option == "resolution"))
    return options
