"""The space in which cells are compared, where that is not the principal components."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.declare import Step, setting
from explorer.core.preprocess.cidr import coordinates
from explorer.core.preprocess.normalize import Expression
from explorer.core.preprocess.pca import Components
from explorer.core.preprocess.topics import Topics


def topics_setting() -> Any:
    return setting(
        int, 12, "Topics", "How many gene programmes the cells are mixed from.", bounds=(2, 100), slider=(2, 30)
    )


@dataclass(frozen=True)
class Reduction(Step):
    name = "reduction"
    label = "Reducing the genes"

    reduction: str = setting(
        str, "pca", "Reduction", "What the variable genes are reduced to, for every method and for the map.",
        choices={"pca": "Principal components", "cidr": "CIDR's coordinates", "topics": "Topics"},
    )  # fmt: skip
    topics: int = topics_setting()

    def run(self, expression: Expression, genes: np.ndarray, pcs: Components, seed: int) -> Components:
        if self.reduction == "cidr":
            scores, how = coordinates(expression, genes, pcs.scores.shape[1], seed), "CIDR's dropout-aware distance"
        else:
            scores, how = Topics.of(expression, genes, pcs.scores, self.topics, seed).scores, "their shares of topics"
        note = f"The cells are compared by {how}; scaling and regression do not apply."
        return Components(scores, (*expression.notes, note))
