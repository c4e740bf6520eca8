"""The user's gene sets, ranked by how much more they vary than random ones."""

from functools import partial

import numpy as np

from explorer.core.colours import Measure, Painting
from explorer.core.naming.gene_lists import GeneList
from explorer.core.naming.set_scores import FEWEST_GENES
from explorer.engine.naming import ranking, scoring
from explorer.engine.stage import Stage
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui import widgets
from explorer.ui.names.list_drop import list_drop
from explorer.ui.parts import Table, Text, number
from explorer.ui.tab import Tab

_HOW = "Sets whose genes vary together more than random ones of their size come first. Click a set to paint its score."
_TITLES = {
    "Set": "",
    "Genes": f"Those that are expressed here, of those listed. A rank needs {FEWEST_GENES}.",
    "Ratio": "The variance of the set's first component, over that of random sets.",
    "z": "How far that is above chance, in the random sets' standard deviations.",
}
_MOST_ROWS = 200


class GeneSets(Tab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._sets: tuple[GeneList, ...] = ()
        self._table = Table("Gene sets", choose=self._paint)
        self._search = widgets.text_input("Find sets", "Part of a name.", lambda _: self.refresh(), "value_input")
        self.view[:0] = [list_drop(session, "Drop gene sets (GMT)", "sets")]
        self.body.objects = [Text("hint", _HOW), self._search.view, self._table]

    def update(self, shown: Partition) -> None:
        if sets := shown.work.lists.get("sets"):
            self.compute((ranking(shown.pipeline, sets),), partial(self._draw, sets))
        else:
            self.say("Drop a GMT file, such as one of pathways, to score its sets in each cell.")

    def _draw(self, sets: tuple[GeneList, ...], found: np.ndarray) -> None:
        self._sets, typed, rows = sets, (self._search.widget.value_input or "").casefold(), []
        order = [
            place for place in np.argsort(-found[:, 2], kind="stable").tolist() if typed in sets[place].name.casefold()
        ]
        for place in order[:_MOST_ROWS]:
            own, (genes, ratio, z) = sets[place], found[place]
            name = {"text": own.name, "tip": own.name}
            rows.append({"key": place, "cells": [name, f"{genes:.0f} of {len(own.genes)}", number(ratio), number(z)]})
        self._table.show([{"title": title, "tip": tip} for title, tip in _TITLES.items()], rows, typed)

    def _paint(self, place: int) -> None:
        own, self._table.chosen = self._sets[place], place

        def painter(shown: Partition) -> Stage[Painting]:
            scores = scoring(shown.pipeline, own)
            return Stage("Colouring", lambda values: Measure.of(own.name, values), (scores,), own.name, transient=True)

        self.session.paint_by(own.name, painter)
