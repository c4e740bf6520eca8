from dataclasses import dataclass, replace

import numpy as np

from explorer.core.cluster.resolution import ResolutionMethod
from explorer.core.cluster.survey import Survey, log_stops
from explorer.core.declare import setting
from explorer.core.graph import modularity
from explorer.core.graph.graph import Graph
from explorer.core.isolated import run_isolated


@dataclass(frozen=True)
class Leiden(ResolutionMethod):
    name = "leiden"
    label = "Leiden"
    citation = "Traag, Waltman and van Eck 2019, Scientific Reports 9:5233"
    about = "Finds groups that are more linked than chance predicts. It also cuts a continuum into pieces."

    objective: str = setting(
        str, "modularity", "Objective", "What Leiden maximises; choose leidenalg's to match a published analysis.",
        choices={"modularity": "Modularity", "leidenalg": "Modularity (leidenalg)", "cpm": "CPM (leidenalg)"},
    )  # fmt: skip

    @property
    def stops(self) -> tuple[float, ...]:
        # CPM's resolution is a density of edge weight, so useful values are far smaller.
        return log_stops(1e-5, 1)[::2] if self.objective == "cpm" else super().stops

    @property
    def implemented_by(self) -> str:
        return "" if self.objective == "modularity" else "leidenalg"

    def following(self, survey: Survey) -> ResolutionMethod:
        if self.objective == "cpm":  # it equals modularity in a graph whose cells are all equally linked
            nearest = np.abs(np.log(np.divide(self.stops, survey.suggested * survey.density))).argmin()
            survey = replace(survey, suggested=self.stops[nearest])
        return super().following(survey)

    def divide(self, graph: Graph, resolution: float, seed: int, watch: modularity.Watch | None = None) -> np.ndarray:
        if self.objective == "modularity":
            return modularity.leiden(graph, resolution, seed, watch)
        return run_isolated(_leidenalg, graph.nodes, *graph.edges(), self.objective == "cpm", resolution, seed)


def _leidenalg(
    nodes: int, pairs: np.ndarray, weights: np.ndarray, cpm: bool, resolution: float, seed: int
) -> np.ndarray:
    import igraph
    import leidenalg

    objective = leidenalg.CPMVertexPartition if cpm else leidenalg.RBConfigurationVertexPartition
    found = leidenalg.find_partition(
        igraph.Graph(nodes, pairs), objective, weights=weights, resolution_parameter=resolution, seed=seed
    )
    return np.array(found.membership)
