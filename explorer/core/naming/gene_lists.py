"""Named lists of genes: the markers of a cell type, or a pathway."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GeneList:
    name: str
    genes: tuple[str, ...]
    absent: tuple[str, ...] = ()  # genes that speak against it
    tissue: str = ""
