"""The same pipeline on a look-alike of the data that holds no groups."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.core.errors import Refusal
from explorer.core.preprocess.harmony import Harmony
from explorer.core.preprocess.normalize import Expression
from explorer.core.preprocess.qc import KeptCells
from explorer.core.preprocess.reuse import Reuse
from explorer.core.validate.twin import noise_twin, shuffled
from explorer.engine.pipeline import Pipeline
from explorer.engine.stability import can_repeat
from explorer.engine.stage import Stage

TWINS = {"twin": "Noise twin", "shuffle": "Plain shuffle"}


@dataclass(frozen=True, eq=False)
class Twin(Pipeline):
    """Its cells stand in for the real ones row by row, but have no sample, covariates or stored analysis."""

    real: Pipeline
    kind: str

    @classmethod
    def of(cls, real: Pipeline, kind: str = "twin") -> "Twin":
        given = real.settings
        if not can_repeat(real):
            raise Refusal("These clusters come from the file or from pins, so they cannot be made on a twin.")
        settings = replace(
            given, harmony=Harmony(), reuse=Reuse(), pca=replace(given.pca, regress=()),
            filter=replace(given.filter, sample=None), markers=replace(given.markers, block=None),
        )  # fmt: skip
        return cls(real.data, settings, real, kind)

    @cached_property
    def kept(self) -> Stage[KeptCells]:
        return self.real.kept

    @cached_property
    def genes(self) -> Stage[np.ndarray]:
        return self.real.genes

    @cached_property
    def expression(self) -> Stage[Expression]:
        real, seed = self.real, self.settings.seed
        if self.kind == "shuffle":
            return Stage(
                "Shuffling the genes",
                lambda values, genes: shuffled(values, genes, seed),
                (real.expression, real.genes),
                seed,
            )
        return Stage(
            "Making the noise twin", lambda values, genes, pcs: noise_twin(values, genes, pcs.scores, seed),
            (real.expression, real.genes, real.components), seed,
        )  # fmt: skip
