"""Robustness curves and their tests, gathered into a table."""

from dataclasses import asdict
from itertools import product

import numpy as np
import pandas as pd

from explorer.core.errors import Refusal
from explorer.core.validate.curve_tests import areas, ranks
from explorer.core.validate.robustness import LEVELS, MEASURES, REPLICATES
from explorer.engine.reading import Inputs
from explorer.engine.report import Run
from explorer.engine.robustness import all_replicates, curves, parse_rivals, testing
from explorer.io.results import Robustness


def analyse_robustness(run: Run, inputs: Inputs, against: str, measure: str, weighted: bool) -> Robustness:
    if (measure := measure.lower().replace(".", "-").replace("_", "-")) not in MEASURES:
        raise Refusal(f"The measure must be one of {', '.join(MEASURES)}, not {measure!r}.")
    rivals = parse_rivals(against) or parse_rivals("random")
    with run:
        pipeline = run.pipeline(inputs)
        data, some = pipeline.data, curves(pipeline.data, run.options, rivals, weighted)
        kept, before = run.start(pipeline.kept).result(), [run.start(curve.before).result() for curve in some]
        methods = {curve: run.start(curve.method).result() for curve in some}
        replicates = [own for (own,) in run.start(all_replicates(some)).result()]
        found = list(np.stack(replicates, axis=2)[:, list(MEASURES).index(measure)])
        tests = run.start(testing(found)).result()
    table = pd.DataFrame(
        product([curve.name for curve in some], LEVELS, range(1, REPLICATES + 1)),
        columns=["curve", "level", "replicate"],
    ).assign(distance=np.transpose(found, (0, 2, 1)).ravel())
    notes = [*data.notes, *kept.notes]
    for curve, groups in zip(some, before, strict=True):
        if len(groups.codes) < len(kept.rows):
            notes.append(f"{curve.name} ran on the graph of {len(groups.codes):,} cells.")
        if groups.count == 1:
            notes.append(f"{curve.name} has one cluster, which cannot move, so it has no rank.")
        if curve.name == "random" and methods[curve] != methods[some[0]]:
            notes.append("The random graph is clustered at resolution 1: below that it is one cluster.")
    summary = {
        "cells": len(data.cells),
        "cells_kept": len(kept.rows),
        "measure": measure,
        "weighted": weighted,
        "curves": [
            {"curve": curve.name, "clusters": groups.count, "area": float(areas(own).mean()), "rank": rank}
            for curve, groups, own, rank in zip(
                some, before, found, ranks(found, tests, [own.count for own in before]), strict=True
            )
        ],
        "tests": [{"a": some[a].name, "b": some[b].name} | asdict(own) for (a, b), own in tests.items()],
        "notes": notes,
    }
    run.conclude(pipeline, summary)
    return Robustness(table, summary)
