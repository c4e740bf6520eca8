"""Batch correction, seen before and after."""

from dataclasses import replace
from typing import Any

import numpy as np

from explorer.core.colours import Coloured
from explorer.core.embed.layout import Positions
from explorer.core.graph.neighbors import Neighbors
from explorer.core.preprocess.harmony import CAUTION, Harmony, mixing
from explorer.engine.pipeline import Pipeline
from explorer.engine.stage import Stage
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.chart import Chart, some
from explorer.ui.data.page import Page
from explorer.ui.parts import Legend, Text, column, percent


class Batches(Page):
    controls = (("batch", "correction"), ("theta",))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.view.insert(1, Text("note", f"Correct only for what is technical. {CAUTION}"))
        self.legend = Legend(height=36)
        self._charts = [Chart(name, bare=True) for name in ("before", "after")]
        self._captions = [Text("caption") for _ in self._charts]
        self._places = [
            column(caption, chart.view) for caption, chart in zip(self._captions, self._charts, strict=True)
        ]
        self.lay_out(*self._places, beside_legend=(self.paint_button(),))

    def update(self, shown: Partition) -> None:
        data, settings = shown.pipeline.data, shown.pipeline.settings
        if (name := settings.harmony.batch or settings.filter.sample) is None:
            self.say(
                "No samples are known. Open several inputs or join a table under Files, or choose an annotation above."
            )
            return
        batches = Coloured.of(name, data.categories[name].take(shown.kept.rows))
        own_map = replace(settings, reuse=replace(settings.reuse, reuse_map=None))
        stages: list[Stage[Any]] = []
        for harmony in dict.fromkeys([Harmony(theta=settings.harmony.theta), settings.harmony]):
            pipeline = Pipeline(data, replace(own_map, harmony=harmony))

            def measure(positions: Positions, found: Neighbors) -> tuple[np.ndarray, float]:
                return positions.xy, mixing(found, batches.groups)

            stages.append(
                Stage("Measuring the mixing", measure, (pipeline.positions, pipeline.neighbors(1)), batches.groups)
            )
        self.compute(tuple(stages), lambda *maps: self._draw(batches, maps, settings.correction.correction))

    def _draw(self, batches: Coloured, maps: tuple[tuple[np.ndarray, float], ...], way: str) -> None:
        self.colouring = ("category", batches.title)
        self.heading.text = f"Cells by {batches.title}"
        self.hint.text = (
            "Mixing is 100% if a cell's neighbours come from all groups alike, and 0% if only from its own."
        )
        cells = some(len(batches.groups.codes))
        colours = np.array(batches.colours)[batches.groups.codes[cells]]
        titles = ("Before", "After CCA" if way == "cca" else "After Harmony") if len(maps) > 1 else ("Not corrected",)
        self._places[1].visible = len(maps) > 1
        for title, caption, chart, (xy, mixed) in zip(titles, self._captions, self._charts, maps, strict=False):
            caption.text = f"{title}: mixing {percent(mixed)}"
            chart.show(("", ""), xy[cells, 0], xy[cells, 1], colours)
        self.legend.show_groups(batches)
        self.read(mixing=round(100 * maps[-1][1]))
