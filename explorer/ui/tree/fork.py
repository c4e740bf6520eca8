"""What divides the two branches of a fork: genes, or a nuisance."""

import numpy as np

from explorer.core.compare.splits import explanations
from explorer.core.grouping import Grouping
from explorer.core.markers.scores import Scores
from explorer.engine.stage import Stage
from explorer.state.painting import measures
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.parts import Table, Text, column, number, percent

_EACH_SIDE, _EXPLAINS = 4, 0.85
_NUISANCES = {"sample": "sample", "total": "depth", "detected": "genes detected", "mito_percent": "mitochondrial share"}


class Fork:
    def __init__(self, session: Session) -> None:
        self._session, self._slot = session, session.slot()
        self._heading, self._verdict = Text("heading"), Text("hint")
        self._table = Table("Dividing genes", choose=lambda gene: session.param.update(colour_by=("gene", gene)))
        self.view = column(self._heading, self._verdict, self._table, visible=False, styles={"flex": "0 0 245px"})

    def hide(self) -> None:
        self._slot.drop()
        self.view.visible = False

    def show(self, shown: Partition, groups: Grouping, left: int, right: int, where: str) -> None:
        pipeline = shown.pipeline
        sides = [shown.kept.rows[groups.codes == side] for side in (left, right)]
        nuisances = Stage(
            "Looking for nuisances", lambda quality: explanations(sides[0], sides[1], quality, pipeline.samples),
            (pipeline.quality,), (pipeline.kept.key, groups, left, right),
        )  # fmt: skip

        def draw(scores: Scores, found: dict[str, float]) -> None:
            found = {
                words: found[name]
                for name, words in _NUISANCES.items()
                if name in found.keys() & {"sample", *measures(pipeline.data)}
            }
            strong = [words for words, auc in found.items() if auc >= _EXPLAINS]
            self._heading.text = f"At {where}: {len(sides[0]):,} cells go left, {len(sides[1]):,} right"
            verdict = (
                f"This split may be explained by {' or '.join(strong)}."
                if strong
                else "No nuisance explains this split."
            )
            aucs = ", ".join(f"{words} {number(auc)}" for words, auc in found.items())
            self._verdict.param.update(text=f"{verdict} AUC of {aucs}.", kind="note" if strong else "hint")
            best, columns = scores.best_first(), scores.columns
            rows = []
            for gene in dict.fromkeys(np.column_stack([best, best[::-1]])[:_EACH_SIDE].ravel().tolist()):
                auc, name = columns["mean_auc"][gene], pipeline.data.genes[gene]
                shares = [percent(columns[key][gene]) for key in ("detected", "other_detected")]
                rows.append(
                    {"key": name, "cells": [name, "left" if auc > 0.5 else "right", number(max(auc, 1 - auc)), *shares]}
                )
            self._table.show(
                [{"title": title} for title in ("Gene", "Higher", "AUC", "In left", "In right")], rows, where
            )
            self.view.visible = True

        self._session.select_cells(f"The fork at {where}", np.isin(groups.codes, (left, right)))
        self._slot.want((pipeline.markers(groups, left, right), nuisances), draw, self._session.complain)
