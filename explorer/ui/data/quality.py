"""The cells that are dropped: outliers of quality, and doublets."""

import numpy as np

from explorer.core.grouping import Grouping
from explorer.core.preprocess.doublets import FEWEST_CELLS, DoubletScores
from explorer.core.preprocess.qc import MEASURES, KeptCells, Quality
from explorer.core.theme import theme
from explorer.state.painting import measures
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.chart import Chart, Line, some
from explorer.ui.data.page import DROPPED, KEPT, Page
from explorer.ui.parts import column, percent


class QualityPage(Page):
    controls = (("qc", "sample"), ("mads", "mito_mads"))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._charts = {name: Chart(name, log="x" * (name != "mito_percent"), rows=True) for name in MEASURES}
        self._places = {name: column(chart.view) for name, chart in self._charts.items()}
        self.lay_out(*self._places.values())
        self.legend.show_colours({KEPT: "kept", DROPPED: "dropped, for any reason"})

    def update(self, shown: Partition) -> None:
        self.compute((shown.pipeline.quality, shown.pipeline.passed), lambda *found: self._draw(shown, *found))

    def _draw(self, shown: Partition, quality: Quality, passed: KeptCells) -> None:
        data, count = shown.pipeline.data, len(quality.total)
        samples = shown.pipeline.samples or Grouping(np.zeros(count, np.int32), ("",))
        lost = count - len(passed.rows)
        self.heading.text = f"{lost:,} of {count:,} cells ({percent(lost / count)}) are dropped"
        if not passed.limits:
            self.hint.text = "The cells are not filtered" + (
                ", as the file carries a finished analysis." if data.finished else "."
            )
        else:
            self.hint.text = (
                " ".join(passed.notes)
                + " Lines are the limits. Small cell types can have few genes, so look before you tighten them."
            )
        cells = some(count)
        cells = cells[quality.detected[cells] > 0]
        colours, row = np.where(np.isin(cells, passed.rows), KEPT, DROPPED), samples.codes[cells]
        for name, chart in self._charts.items():
            self._places[name].visible = name in measures(data)
            values, ink = getattr(quality, name)[cells], theme(self.session.dark).text
            limits = [
                Line([at, at], [i - 0.48, i + 0.48], ink)
                for i, at in enumerate(passed.limits.get(name, ()))
                if np.isfinite(at)
            ]
            spread = _swarm(values if name == "mito_percent" else np.log(values), row)
            chart.show((MEASURES[name], ""), values, row + spread, colours, limits, samples.names)


def _swarm(values: np.ndarray, row: np.ndarray) -> np.ndarray:
    """Offsets that spread each row's dots as wide as its values are dense."""
    level = np.digitize(values, np.linspace(values.min(), values.max(), 40))
    counts = np.bincount(row * 42 + level, minlength=(row.max() + 1) * 42).reshape(-1, 42)
    density = counts + (np.roll(counts, 1, axis=1) + np.roll(counts, -1, axis=1)) / 2
    width = (density / np.maximum(density.max(axis=1, keepdims=True), 1))[row, level]
    return width * np.random.default_rng(0).uniform(-0.42, 0.42, len(values))


class DoubletPage(Page):
    controls = (("drop_doublets", "doublet_limit"),)
    colouring = ("doublets", "")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._chart = Chart("doublets")
        self.lay_out(self._chart.view, beside_legend=(self.paint_button(),))
        self.legend.show_colours({KEPT: "cells", DROPPED: "simulated doublets"})

    def update(self, shown: Partition) -> None:
        self.compute((shown.pipeline.doublets,), lambda scores: self._draw(shown, scores))

    def _draw(self, shown: Partition, scores: DoubletScores) -> None:
        step, real = shown.pipeline.settings.doublets, scores.cells[~np.isnan(scores.cells)]
        if not len(real):
            self.say(f"Doublets cannot be scored: no sample has {FEWEST_CELLS} cells.")
            return
        called, found = real > step.doublet_limit, percent((scores.simulated > step.doublet_limit).mean())
        self.heading.text = (
            f"{called.sum():,} cells ({percent(called.mean())}) look like doublets"
            + ", and are dropped" * step.drop_doublets
        )
        self.hint.text = (
            "A cell scores high among sums of two random cells of its sample. Put the limit in the valley of the "
            f"simulated curve; it now finds {found} of those. Two cells of one type cannot be found, and cells "
            "between two states can score high."
        )
        # High scores come in wide steps, so bins that no simulated score falls into are joined to the next.
        edges = np.linspace(0, 1.001 * max(real.max(), scores.simulated.max()), 26)
        edges = np.union1d(edges[[0, -1]], edges[1:][np.histogram(scores.simulated, edges)[0] > 0])
        curves = [
            Line(np.repeat(edges, 2)[1:-1], np.repeat(np.sqrt(np.histogram(values, edges)[0] / len(values)), 2), colour)
            for values, colour in ((real, KEPT), (scores.simulated, DROPPED))
        ]
        limit = Line(
            [step.doublet_limit] * 2, [0, max(line.y.max() for line in curves)], theme(self.session.dark).text, True
        )
        self._chart.show(("Doublet score", "Square root of the share"), lines=[*curves, limit])
