"""A project's views with their results, and its table of cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.core.grouping import UNNAMED
from explorer.engine.caption import describe
from explorer.engine.pipeline import Pipeline
from explorer.engine.report import Start, add_details, gather, resolved
from explorer.engine.work import ALL, Found, Work
from explorer.io.dataset import Dataset
from explorer.io.results import Result


@dataclass(frozen=True, eq=False)
class Gathered:
    work: Work  # every view has its present results
    pipelines: dict[str, Pipeline]
    found: dict[str, Found]
    counts: dict[str, tuple[int, int]]  # of the genes and the components that the data allowed
    result: Result  # of all cells, with their names

    @classmethod
    def of(cls, start: Start, data: Dataset, work: Work, details: bool) -> "Gathered":
        pipelines, found, counts, at = {}, {}, {}, work.at
        for name in work.views:
            work = work.go_to(name)
            pipelines[name] = own = resolved(start, work.pipeline(data))
            stages = own.kept, own.unmerged, own.clusters, own.positions
            kept, unmerged, groups, positions = (request.result() for request in list(map(start, stages)))
            genes = () if own.settings.reuse.reuse_pcs else start(own.genes).result()
            counts[name] = len(genes), start(own.uncorrected).result().scores.shape[1]
            clusters = work.coloured(describe(own), kept.rows, groups)
            found[name] = Found(work.asked, own.settings.explicit(), kept, unmerged, clusters, positions.xy)
            work = work.with_view(found=found[name])
        result, rows = gather(start, pipelines[ALL]), found[ALL].kept.rows
        if details:
            add_details(start, pipelines[ALL], result)
        notes = np.full(work.cells, "", object)
        for text, noted in work.notes:
            notes[noted] = np.where(notes[noted] == "", text, notes[noted] + "; " + text)
        names = np.where(work.names.labels == UNNAMED, "", work.names.labels)
        for column, values in (("name", names), ("subcluster", work.subclusters), ("note", notes)):
            result.cells[column] = values[rows]
        return cls(work.go_to(at), pipelines, found, counts, result)

    @property
    def whole(self) -> Pipeline:
        return self.pipelines[ALL]

    @property
    def dropped(self) -> pd.DataFrame:
        data = self.whole.data
        rows = np.concatenate([np.empty(0, int), *self.work.drops.values()])
        table = pd.DataFrame({"cell": data.cells[rows]})
        if samples := self.whole.annotation(data.sample):
            table["sample"] = samples.labels[rows]
        return table.assign(reason=[reason for reason, own in self.work.drops.items() for _ in own])
