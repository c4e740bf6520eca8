"""The cells as a published pipeline sees them: with their genes, not only their components."""

from dataclasses import dataclass, field

import numpy as np

from explorer.core.grouping import Grouping
from explorer.core.preprocess.normalize import Expression


@dataclass(frozen=True, eq=False)
class Seen:
    expression: Expression = field(metadata={"shared": True})
    genes: np.ndarray  # the variable ones
    pcs: np.ndarray
    samples: Grouping | None

    def values(self) -> np.ndarray:
        """Cells by variable genes."""
        return self.expression.dense(self.genes)

    def by_sample(self) -> list[np.ndarray]:
        return self.samples.members() if self.samples else [np.arange(len(self.pcs))]
