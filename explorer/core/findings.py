"""What a method finds besides its clusters. Cells and genes are given by their places."""

from dataclasses import dataclass, field, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class Heatmap:
    title: str
    values: np.ndarray  # rows by `cells`, from 0 to 1
    cells: np.ndarray
    genes: np.ndarray | None = None  # of the rows; with None they are the cells again


@dataclass(frozen=True, eq=False)
class Genes:
    title: str
    genes: np.ndarray
    cell: int = -1  # one of the cluster that they belong to, if they do


@dataclass(frozen=True, eq=False)
class Findings:
    measures: dict[str, np.ndarray] = field(default_factory=dict)  # a number for each cell
    marked: np.ndarray | None = None  # whether each cell was singled out
    links: np.ndarray | None = None  # a tree among the clusters, as pairs of their cells
    heatmap: Heatmap | None = None
    lists: tuple[Genes, ...] = ()

    def extended(self, cells: np.ndarray, follows: np.ndarray) -> "Findings":
        """From some `cells` to all, each of which `follows` one of those."""
        return Findings(
            {name: values[follows] for name, values in self.measures.items()},
            None if self.marked is None else self.marked[follows],
            None if self.links is None else cells[self.links],
            self.heatmap and replace(self.heatmap, cells=cells[self.heatmap.cells]),
            tuple(replace(own, cell=int(cells[own.cell])) if own.cell >= 0 else own for own in self.lists),
        )
