"""Selecting cells by their values of one or two genes."""

from typing import Any

import numpy as np
from bokeh import events

from explorer.core.errors import Refusal
from explorer.core.naming.gate import Range
from explorer.core.theme import theme
from explorer.engine.naming import gating, gene_number
from explorer.engine.stage import Stage
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui import widgets
from explorer.ui.chart import Chart, Line, some
from explorer.ui.dispatch import on
from explorer.ui.parts import Button, Text, percent, row
from explorer.ui.tab import Tab

_HOW = "Values are log expression; zeros are spread out below the line. Click the plot to move the limits."


class Gate(Tab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._gated: tuple[Partition, dict[str, Range], np.ndarray] | None = None
        self._of_data = ""
        self._rules = [
            (
                widgets.gene_input(f"{which} gene", "Type a gene's name.", self._changed),
                widgets.switch(f"{which} side", ["above", "at most"], self._changed, room=5),
                widgets.text_input(f"{which} limit", "", self._changed, value="0"),
            )
            for which in ("First", "Second")
        ]
        self._heading, self._chart = Text("heading"), Chart("gate")
        on(self._chart.plot, events.Tap, self._move)
        select = Button("Select", "Select these cells, to name them or to zoom.", self._select, look="contained")
        self.view[:0] = [row(*(field.view for field in rule)) for rule in self._rules]
        self.body.objects = [row(self._heading, select, height=36), Text("hint", _HOW), self._chart.view]

    def _changed(self, _: Any) -> None:
        self.refresh()

    def _move(self, tap: Any) -> None:
        for (_, _, limit), place in zip((own for own in self._rules if own[0].value), (tap.x, tap.y), strict=False):
            limit.set(f"{max(place, 0):.2g}")
        self.refresh()

    def _gate(self, shown: Partition) -> dict[str, Range]:
        data, gate = shown.pipeline.data, dict[str, Range]()
        for gene, side, limit in (own for own in self._rules if own[0].value):
            if isinstance(value := widgets.as_number(limit.value), str) or not np.isfinite(value):
                raise Refusal(f"A limit must be a number, not {limit.value!r}.")
            low, high = gate.get(name := data.genes[gene_number(data, gene.value)], (None, None))
            gene.set(name)
            above = side.value == "above"
            gate[name] = (
                (value if low is None else max(value, low), high)
                if above
                else (low, value if high is None else min(value, high))
            )
        if not gate:
            raise Refusal("Type a gene, or two, to choose cells by.")
        return gate

    def update(self, shown: Partition) -> None:
        data = shown.pipeline.data
        if data.fingerprint != self._of_data:
            self._of_data = data.fingerprint
            for gene, *_ in self._rules:
                gene.set("", options=sorted(data.genes))
        try:
            gate = self._gate(shown)
        except Refusal as refusal:
            self.say(str(refusal))
            return
        genes = [gene_number(data, name) for name in gate]
        values = Stage(
            "Gating", lambda index: list(map(index.values, genes)), (shown.pipeline.gene_index,), genes, transient=True
        )
        self.compute((gating(shown.pipeline, gate), values), lambda *found: self._draw(shown, gate, *found))

    def _draw(self, shown: Partition, gate: dict[str, Range], mask: np.ndarray, values: list[np.ndarray]) -> None:
        self._gated, colours, cells = (shown, gate, mask), theme(self.session.dark), some(len(mask))
        self._heading.text = f"{mask.sum():,} cells ({percent(mask.mean())}) are within the gate"
        noise = np.random.default_rng(0).uniform(0.02, 0.12, (2, len(cells)))
        places = [
            np.where(own[cells] > 0, own[cells], -spread * max(own.max(), 1))
            for own, spread in zip(values, noise, strict=False)
        ]
        x, y = [*places, noise[1]][:2]
        lines = []
        for axis, limits in enumerate(gate.values()):
            for limit in (own for own in limits if own is not None):
                ends = [[limit, limit], [(y, x)[axis].min(), (y, x)[axis].max()]]
                lines.append(Line(ends[axis], ends[1 - axis], colours.text, True))
        own = np.array(shown.clusters.colours)[shown.clusters.groups.codes[cells]]
        self._chart.plot.yaxis.visible = len(gate) > 1
        self._chart.show(([*gate, ""][0], [*gate, ""][1]), x, y, np.where(mask[cells], own, colours.grey), lines)

    def _select(self) -> None:
        if self._gated and self._gated[0] is self.session.shown:
            _, gate, mask = self._gated
            signs = [
                f"{gene} {s} {v:g}"
                for gene, own in gate.items()
                for s, v in zip(">≤", own, strict=True)
                if v is not None
            ]
            self.session.select_cells(", ".join(signs), mask, gate=gate)
