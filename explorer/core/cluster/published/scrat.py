from dataclasses import dataclass

from explorer.core.cluster.published.steps import FAMILY
from explorer.core.cluster.som import SelfOrganizingMap


@dataclass(frozen=True)
class Scrat(SelfOrganizingMap):
    name = "scrat"
    label = "SCRAT"
    family = FAMILY
    citation = "after Camp et al. 2017, Nature 546:533"
    about = "A preset: the self-organising map of the cells, with its units merged. Rare types may get no unit."
    departures = "The original maps genes to metagenes and draws a portrait of each cell; this maps the cells."
