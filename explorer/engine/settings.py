"""All the choices of one analysis, and the flat options that name them."""

import dataclasses
from dataclasses import dataclass
from typing import Any, TypeVar

from explorer.core.cluster.method import Method
from explorer.core.cluster.registry import METHODS
from explorer.core.declare import Setting, Step
from explorer.core.embed import LAYOUTS
from explorer.core.embed.layout import Layout
from explorer.core.errors import Refusal
from explorer.core.graph.snn import NeighborGraph
from explorer.core.markers.scores import MarkerScoring
from explorer.core.preprocess.cca import Correction
from explorer.core.preprocess.cell_cycle import can_score, phase_genes
from explorer.core.preprocess.doublets import Doublets
from explorer.core.preprocess.harmony import Harmony
from explorer.core.preprocess.normalize import Normalization
from explorer.core.preprocess.pca import Pca
from explorer.core.preprocess.qc import CellFilter
from explorer.core.preprocess.reduction import Reduction
from explorer.core.preprocess.reuse import Reuse
from explorer.core.preprocess.variable_genes import VariableGenes
from explorer.engine.presets import PRESETS
from explorer.io.choices import Choices
from explorer.io.dataset import Dataset

S = TypeVar("S", bound=Step)

PREPARATION = CellFilter, Doublets, Normalization, VariableGenes, Pca, Reduction, Harmony, Correction, Reuse
NONE = ""  # for an annotation: none, where the default would be one
_GIVES_UP = (
    ({"method", "resolution", "clusters", "neighbors"}, "reuse_labels"),
    ({"layout"}, "reuse_map"),
    ({"batch"}, "block"),
    ({"method", "resolution"}, "clusters"),
)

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
    options["preset"] = Setting(
        str, None, "Recipe", "Start from another tool's usual settings.",
        choices={name: label for name, (label, _) in PRESETS.items()},
    )  # fmt: skip
    steps: list[type[Step]] = [*METHODS.values(), NeighborGraph, *PREPARATION, *LAYOUTS.values(), MarkerScoring]
    for step in steps:
        for name, declared in step.settings().items():
            options.setdefault(name, declared)
    return options | {"seed": _SEED}


OPTIONS = _options()


def split_options(options: dict[str, Any]) -> tuple[Choices, dict[str, Any]]:
    """Those for reading, and those for the analysis. Bad ones are refused now, before a long read."""
    given = {name: value for name, value in options.items() if value is not None}
    choices = Choices(**{name: given.pop(name) for name in Choices.settings() if name in given})
    Settings.of(**given)
    return choices, given


def offered(data: Dataset, among: str) -> tuple[str, ...]:
    """The values that these data allow for a setting."""
    if among == "covariates":
        are_counts = data.values == "counts"
        known = {
            "cycle": can_score(phase_genes(data.genes)),
            "depth": True,
            "mito": are_counts and data.mitochondrial.any(),
        }
        return tuple(dict.fromkeys([*(name for name, is_known in known.items() if is_known), *data.numbers]))
    if among == "partitions":
        return *data.pins, *data.categories
    return ({"categories": tuple(data.categories), "embeddings": tuple(data.embeddings)} | data.alternatives)[among]


def usual_neighbors(data: Dataset) -> int:
    """With few cells, the usual neighbourhoods would span whole cell types."""
    return int(min(OPTIONS["neighbors"].default, max(5, round(data.size**0.5))))


def _suited_to(data: Dataset, batch: str | None) -> dict[str, Any]:
    """The defaults that depend on the data."""
    return {
        "neighbors": usual_neighbors(data),
        "pcs": min(OPTIONS["pcs"].default, max(2, min(data.size, len(data.genes)) // 4)),
        "qc": not data.finished,
        "sample": data.sample or (batch if data.focus.batch_of_all is None else data.focus.batch_of_all),
        "block": batch,
    }


def fits(data: Dataset, name: str, value: Any) -> bool:
    """Whether the data have what an option names."""
    among, wanted = OPTIONS[name].among, value if isinstance(value, list | tuple) else [value]
    return not (among and value) or set(wanted) <= set(offered(data, among))


def overlaid(options: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Options with some changed. Those that would overrule a change, or that follow it, are given up."""
    if preset := changes.get("preset"):
        changes = PRESETS[OPTIONS["preset"].checked(preset)][1] | changes | {"preset": None}
    return options | {second: None for first, second in _GIVES_UP if first & changes.keys()} | changes


def fitting(data: Dataset, options: dict[str, Any]) -> dict[str, Any]:
    """Without those that name what the data do not have."""
    return {name: value for name, value in options.items() if fits(data, name, value)}


@dataclass(frozen=True)
class Settings:
    filter: CellFilter
    doublets: Doublets
    normalization: Normalization
    genes: VariableGenes
    pca: Pca
    reduction: Reduction
    harmony: Harmony
    correction: Correction
    reuse: Reuse
    graph: NeighborGraph
    method: Method
    layout: Layout
    markers: MarkerScoring
    seed: int

    @classmethod
    def of(cls, data: Dataset | None = None, /, **options: Any) -> "Settings":
        """Each step takes the options that it declares. None stands for the default."""
        if unknown := options.keys() - OPTIONS.keys():
            raise Refusal(
                f"There is no option {min(unknown)!r}. The options are {', '.join([*OPTIONS, *Choices.settings()])}."
            )
        given = {name: value for name, value in options.items() if value is not None}
        given = {name: value if value == NONE else OPTIONS[name].checked(value) for name, value in given.items()}
        given = (PRESETS[given["preset"]][1] if given.get("preset") else {}) | given
        for name, value in given.items():
            if data and not fits(data, name, value):
                known = ", ".join(offered(data, OPTIONS[name].among)) or "none"
                raise Refusal(
                    f"The option {name} cannot be {OPTIONS[name].said(value)!r} for these data. They have: {known}."
                )
        given = (_suited_to(data, given.get("batch")) if data else {}) | given
        given = {name: value for name, value in given.items() if value != NONE}
        method, layout, seed = (given.get(name, OPTIONS[name].default) for name in ("method", "layout", "seed"))

        def build(step: type[S]) -> S:
            return step(**{name: given[name] for name in step.settings() if name in given})

        return cls(
            build(CellFilter), build(Doublets), build(Normalization), build(VariableGenes), build(Pca),
            build(Reduction), build(Harmony), build(Correction), build(Reuse), build(NeighborGraph),
            build(METHODS[method]), build(LAYOUTS[layout]), build(MarkerScoring), seed,
        )  # fmt: skip

    def options(self) -> dict[str, Any]:
        """The options that have an effect, with their values."""
        options: dict[str, Any] = {"seed": self.seed}
        steps: list[Step] = [self.filter, self.doublets, self.normalization, self.harmony, self.reuse, self.markers]
        steps += [self.correction] if self.harmony.batch else []
        if not self.reuse.reuse_pcs:
            steps += [self.genes, self.pca, self.reduction]
        elif self.method.input == "cells":
            steps.append(self.genes)
        if not self.reuse.reuse_labels:
            options["method"] = self.method.name
            steps += [self.method, self.graph] if self.method.input == "graph" else [self.method]
        if not self.reuse.reuse_map:
            options["layout"] = self.layout.name
            steps.append(self.layout)
        for step in steps:
            options |= dataclasses.asdict(step)
        idle = {
            "resolution": options.get("clusters") is not None,
            "theta": options.get("correction") != "harmony",
            "topics": options.get("reduction") != "topics" and "topics" not in self.method.settings(),
            "mads": not self.filter.qc,
            "mito_mads": not self.filter.qc,
        }
        return {name: value for name, value in options.items() if not idle.get(name)}

    def explicit(self) -> dict[str, Any]:
        """Options that give these settings, whatever the defaults are."""
        return {n: NONE if v is None and OPTIONS[n].among else v for n, v in self.options().items()}

    def terse(self, data: Dataset) -> dict[str, Any]:
        """The fewest options that give these settings."""
        options = self.explicit()
        deciding = {name: options.get(name) for name in ("method", "layout", "batch")}
        usual = Settings.of(data, **deciding).explicit()
        usual |= {name: OPTIONS[name].default or NONE for name in deciding}
        return {name: value for name, value in options.items() if value != usual.get(name, OPTIONS[name].default)}
