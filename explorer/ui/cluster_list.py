"""The clusters as a legend: pointing at a row lights up its cells, and a click selects them."""

from functools import partial
from typing import Any

from explorer.core.grouping import UNNAMED, Grouping
from explorer.core.naming.names import make_up
from explorer.core.validate.verdict import Verdict
from explorer.engine.settings import Settings
from explorer.engine.verdicts import judging
from explorer.state.session import Session
from explorer.ui.parts import Table, Text, column, percent

_MOST_ROWS = 300
_MOST_CELLS = 200_000  # for which the bootstrap is run unasked
_TO_COME = "The doublets and the bootstrap are still to come."
_LEFT_OUT = "With so many cells the doublets and the bootstrap are left out. Samples and Validate have them."
_CELLS_FOR_A_SECOND = 30_000  # of waiting before the bootstrap, which would slow a slider that is still in use


class ClusterList:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._table = Table(
            "Clusters", choose=self._choose, add=partial(self._choose, adding=True),
            point=lambda key: session.param.update(pointed_at=key),
        )  # fmt: skip
        self._rest = Text("hint")
        styles = {"padding": "4px 8px", "border-top": "1px solid var(--mui-palette-divider)"}
        self.view = column(self._table, self._rest, styles=styles)
        self._quick, self._full = session.slot(), session.slot(ahead=True)
        self._judged: tuple[Grouping, list[Verdict], bool] | None = None
        self._judged_by: Settings | None = None
        session.watch(self._judge, "at_rest")
        session.watch_after_map(self._refresh, "shown")
        session.watch_after_map(self._mark, "selection")

    def _choose(self, cluster: int, adding: bool = False) -> None:
        if self._session.shown and cluster < len(self._session.shown.clusters.groups):
            self._session.toggle_cluster(cluster, adding)

    def _judge(self) -> None:
        """The quick evidence first; the rest when nothing else is to be done."""
        shown = self._session.at_rest
        self._quick.drop()
        self._full.drop()
        if not shown or (groups := shown.clusters.groups).count not in range(2, _MOST_ROWS + 1):
            return

        def take(in_full: bool, found: list[Verdict]) -> None:
            self._judged = groups, found, in_full
            self._refresh()

        def begin(found: list[Verdict]) -> None:
            take(False, found)
            if len(groups.codes) <= _MOST_CELLS:
                self._session.dispatch(go_on, len(groups.codes) / _CELLS_FOR_A_SECOND)

        def go_on() -> None:
            if shown is self._session.shown:
                self._full.want((judging(shown.pipeline, groups, True),), partial(take, True), self._session.complain)

        if (
            self._judged
            and self._judged[0] is groups
            and self._judged[2]
            and self._judged_by == shown.pipeline.settings
        ):
            return
        self._judged_by = shown.pipeline.settings
        self._quick.want((judging(shown.pipeline, groups, False),), begin, self._session.complain)

    def _verdict(self, groups: Grouping, cluster: int) -> dict[str, Any] | str:
        if self._judged is None or self._judged[0] is not groups or cluster >= groups.count:
            return ""
        _, found, in_full = self._judged
        pending = () if in_full else (_TO_COME if len(groups.codes) <= _MOST_CELLS else _LEFT_OUT,)
        return {"text": found[cluster].word, "tip": "\n".join(found[cluster].evidence + pending), "faint": not in_full}

    def _refresh(self) -> None:
        if (shown := self._session.shown) is None:
            self._table.show([], [])
            return
        groups, colours = shown.clusters.groups, shown.clusters.colours
        shares = make_up(groups, shown.names) if len(shown.work.names) > 1 else [{}] * len(groups)
        rows = [
            {
                "key": cluster,
                "cells": [
                    {"text": shown.clusters.label(cluster), "swatch": colours[cluster]} | _mix(shares[cluster]),
                    {
                        "text": f"{size:,}",
                        "bar": size / int(groups.sizes.max()),
                        "tip": f"{percent(size / len(groups.codes))} of the cells",
                    },
                    self._verdict(groups, cluster),
                ],
            }
            for cluster, size in enumerate(groups.sizes[:_MOST_ROWS].tolist())
        ]
        heads = [{"title": f"{groups.count:,} cluster{'s' * (groups.count != 1)}"}, {"title": "Cells"}]
        self._table.show([*heads, {"title": "Verdict", "tip": "Rest on a verdict to see its evidence."}], rows)
        self._rest.text = f"The {_MOST_ROWS} largest are listed." if len(groups) > _MOST_ROWS else ""

    def _mark(self) -> None:
        self._table.chosen = self._session.selection and list(self._session.selection.clusters)


def _mix(shares: dict[str, float]) -> dict[str, str]:
    parts = ", ".join(f"{name} {percent(share)}" for name, share in shares.items())
    return {"under": f"Mixes {parts}"} if len(shares) > 1 else {"tip": parts * (UNNAMED not in shares)}
