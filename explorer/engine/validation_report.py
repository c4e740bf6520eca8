"""A run's cells, with the split tests and the stability of its clusters."""

import numpy as np
import pandas as pd

from explorer.core.errors import Refusal
from explorer.core.validate.stability import DEPTHS
from explorer.engine.reading import Inputs
from explorer.engine.report import Run, gather
from explorer.engine.stability import bootstrap, thinning
from explorer.engine.verdicts import judging
from explorer.io.results import Validation


def analyse_validity(run: Run, inputs: Inputs) -> Validation:
    with run:
        pipeline = run.pipeline(inputs)
        result, groups = gather(run.start, pipeline), run.start(pipeline.clusters).result()
        cells, names, notes = result.cells.assign(stability=np.nan), groups.names, result.summary["notes"]
        splits = pd.DataFrame(
            [
                (names[own.cluster], names[own.neighbor], own.p, own.p_adjusted, own.verdict)
                for own in run.start(pipeline.splits(groups)).result()
            ],
            columns=["cluster", "neighbor", "p", "p_adjusted", "verdict"],
        )
        stages = {"jaccard": bootstrap(pipeline)} | {f"jaccard_at_{own:g}": thinning(pipeline, own) for own in DEPTHS}
        stability = pd.DataFrame({"cluster": names, "cells": groups.sizes} | dict.fromkeys(stages, np.nan))
        stability = stability[: groups.count].copy()
        for column, stage in stages.items() if groups.count > 1 else ():
            try:
                found = run.start(stage).result()
            except Refusal as refusal:
                notes += [str(refusal)] * (str(refusal) not in notes)
                continue
            stability[column] = found.clusters
            if column == "jaccard":
                cells["stability"] = found.cells
        judged = run.start(judging(pipeline, groups, True)).result() if groups.count > 1 else []
        stability["verdict"] = [own.word for own in judged] or None
        stability["evidence"] = [" ".join(own.evidence) for own in judged] or None
    run.conclude(pipeline, result.summary)
    return Validation(cells, splits, stability, result.summary)
