"""All the choices of one analysis, and the flat options that name them."""

import dataclasses
from dataclasses import dataclass
from typing import Any, TypeVar

from explorer.core.cluster import METHODS
from explorer.core.cluster.method import Method
from explorer.core.declare import Setting, Step
from explorer.core.embed import LAYOUTS
from explorer.core.embed.layout import Layout
from explorer.core.errors import Refusal
from explorer.core.graph.snn import NeighborGraph
from explorer.core.markers.scores import MarkerScoring
from explorer.core.preprocess.pca import Pca
from explorer.core.preprocess.qc import CellFilter
from explorer.core.preprocess.variable_genes import VariableGenes
from explorer.io.dataset import Dataset

S = TypeVar("S", bound=Step)

_SEED = Setting(
    int, 0, "Random seed", "Another seed shows how much of the result is down to chance.",
    bounds=(0, 2**31 - 1), slider=(0, 20),
)  # fmt: skip


def _options() -> dict[str, Setting]:
    options = {
        "method": Setting(
            str, "leiden", "Method", "The algorithm that groups the cells; each has its own idea of a cluster.",
            choices={name: method.label for name, method in METHODS.items()},
        ),
        "layout": Setting(
            str, "umap", "Map", "How the cells are drawn; the map has no effect on the clusters.",
            choices={name: layout.label for name, layout in LAYOUTS.items()},
        ),
    }  # fmt: skip
    preparation = NeighborGraph, Pca, VariableGenes, CellFilter
    steps: list[type[Step]] = [*METHODS.values(), *preparation, *LAYOUTS.values(), MarkerScoring]
    for step in steps:
        for name, declared in step.settings().items():
            options.setdefault(name, declared)
    return options | {"seed": _SEED}


OPTIONS = _options()


def suited_to(data: Dataset) -> dict[str, Any]:
    """The defaults that depend on the data: with few cells, the usual neighbourhoods would span whole cell types."""
    cells = len(data.cells)
    return {
        "neighbors": min(OPTIONS["neighbors"].default, max(5, round(cells**0.5))),
        "pcs": min(OPTIONS["pcs"].default, max(2, min(cells, len(data.genes)) // 4)),
    }


@dataclass(frozen=True)
class Settings:
    filter: CellFilter
    genes: VariableGenes
    pca: Pca
    graph: NeighborGraph
    method: Method
    layout: Layout
    markers: MarkerScoring
    seed: int

    @classmethod
    def of(cls, data: Dataset | None = None, /, **options: Any) -> "Settings":
        """Each step takes the options that it declares. None stands for the default."""
        if unknown := options.keys() - OPTIONS.keys():
            raise Refusal(f"There is no option {min(unknown)!r}. The options are {', '.join(OPTIONS)}.")
        given = {name: OPTIONS[name].checked(value) for name, value in options.items() if value is not None}
        given = (suited_to(data) if data else {}) | given
        method, layout, seed = (given.get(name, OPTIONS[name].default) for name in ("method", "layout", "seed"))

        def build(step: type[S]) -> S:
            return step(**{name: given[name] for name in step.settings() if name in given})

        return cls(
            build(CellFilter), build(VariableGenes), build(Pca), build(NeighborGraph), build(METHODS[method]),
            build(LAYOUTS[layout]), build(MarkerScoring), seed,
        )  # fmt: skip

    def options(self) -> dict[str, Any]:
        """The options that have an effect, with their values. `Settings.of` takes them back."""
        graph = [self.graph] if self.method.input == "graph" else []
        options: dict[str, Any] = {"method": self.method.name, "layout": self.layout.name, "seed": self.seed}
        for step in (self.method, *graph, self.pca, self.genes, self.filter, self.layout, self.markers):
            options |= dataclasses.asdict(step)
        if options.get("clusters") is not None:
            options.pop("resolution", None)
        return options
