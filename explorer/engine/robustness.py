"""The stages of robustness curves: the present graph method, and its rivals."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.method import Method
from explorer.core.cluster.registry import METHODS
from explorer.core.cluster.resolution import ResolutionMethod
from explorer.core.cluster.survey import Survey
from explorer.core.errors import Refusal
from explorer.core.graph.graph import Graph
from explorer.core.graph.rewire import Rewirer
from explorer.core.grouping import Grouping
from explorer.core.validate.curve_tests import Difference, differences
from explorer.core.validate.robustness import REPLICATES, replicate
from explorer.engine.pipeline import Pipeline
from explorer.engine.presets import PRESETS
from explorer.engine.settings import Settings
from explorer.engine.stage import Stage, digest, side_by_side
from explorer.engine.sweep import parse_values
from explorer.engine.twin import Twin
from explorer.io.dataset import Dataset

GRAPH_METHODS = {name: method for name, method in METHODS.items() if method.input == "graph"}
YARDSTICKS = ("random", "twin")
MOST_RIVALS = 8

Rival = dict[str, Any] | str  # options that differ, or one of the yardsticks


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    graph: Stage[Graph]
    asked: Method
    method: Stage[Method]  # with its resolution, or its number of clusters
    seed: int

    @classmethod
    def of(cls, name: str, data: Dataset, options: dict[str, Any], rival: Rival, weighted: bool) -> "Curve":
        real = Pipeline(data, Settings.of(data, **options | ({} if isinstance(rival, str) else rival)))
        if real.settings.reuse.reuse_labels:
            raise Refusal("The file's own labels cannot be made again on a rewired graph. Choose a method.")
        asked, seed = real.settings.method, real.settings.seed
        if asked.input != "graph":
            usable = ", ".join(GRAPH_METHODS)
            raise Refusal(f"Rewiring changes the graph, which {asked.label} does not use. These do: {usable}.")
        graph = (Twin.of(real) if rival == "twin" else real).input_of(asked)[1]
        if not weighted:
            graph = Stage("Dropping the weights", lambda own: replace(own, weights=np.ones_like(own.weights)), (graph,))
        if rival == "random":
            graph = Stage(
                "Shuffling the graph", lambda own: Rewirer(own)(1, np.random.default_rng(seed)), (graph,), seed
            )

        def complete(own: Graph, *survey: Survey) -> Method:
            method = asked.following(*survey) if survey else asked
            if rival == "random" and isinstance(method, ResolutionMethod) and getattr(method, "objective", "") != "cpm":
                return replace(method, resolution=max(method.resolution or 1, 1))  # or it would be one cluster
            return method.counting(Leiden().run(own, seed).count) if method.lacks_count else method

        parents = (graph, real.survey) if asked.lacks_resolution else (graph,)
        return cls(name, graph, asked, Stage("Choosing the method", complete, parents, (asked, seed)), seed)

    @cached_property
    def before(self) -> Stage[Grouping]:
        """The clusters of the graph as it is."""
        label, parents = f"Clustering with {self.asked.label}", (self.graph, self.method)
        seed = self.seed
        return Stage(label, lambda graph, method: method.run(graph, seed), parents)


def curves(data: Dataset, options: dict[str, Any], rivals: dict[str, Rival], weighted: bool) -> list[Curve]:
    """The first is of the settings as given."""
    if len(rivals) > MOST_RIVALS:
        raise Refusal(f"Up to {MOST_RIVALS} rivals can be compared at once, and there are {len(rivals)}.")
    own = Curve.of("observed", data, options, {}, weighted)
    if not all(isinstance(rival, str) for rival in rivals.values()) and own.asked.name not in rivals:
        own = replace(own, name=own.asked.name)
    return [own, *(Curve.of(name, data, options, rival, weighted) for name, rival in rivals.items())]


def one_replicate(some: list[Curve], number: int) -> Stage[np.ndarray]:
    """Curves by measures by levels. Curves on one graph share its rewirings."""
    places: dict[tuple[str, int], list[int]] = {}
    for place, curve in enumerate(some):
        places.setdefault((curve.graph.key, curve.seed), []).append(place)

    def of_one_graph(together: list[Curve]) -> Stage[np.ndarray]:
        seed = together[0].seed, number

        parents = together[0].graph, *(stage for curve in together for stage in (curve.method, curve.before))
        return Stage(
            "Rewiring the graph", lambda graph, *own: replicate(graph, own[::2], own[1::2], seed), parents, seed, True
        )

    parts = tuple(of_one_graph([some[place] for place in own]) for own in places.values())
    order = np.argsort(np.concatenate(list(places.values())))
    return Stage("Rewiring the graph", lambda *found: np.concatenate(found)[order], parts, order.tolist(), True)


def all_replicates(some: list[Curve]) -> Stage[list[tuple[np.ndarray, ...]]]:
    return side_by_side("Rewiring the graph", [(one_replicate(some, number),) for number in range(REPLICATES)])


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
