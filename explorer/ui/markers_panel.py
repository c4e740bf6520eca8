"""The genes that tell the selected cells apart, as a table or as plots."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from explorer.core.errors import Refusal
from explorer.core.markers.scores import Scores, best_of_each
from explorer.core.preprocess.gene_sets import ribosomal
from explorer.core.theme import theme
from explorer.io.dataset import Dataset
from explorer.state.marker_query import MarkerQuery
from explorer.state.painting import BY_CLUSTER
from explorer.state.scene import Scene
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui import widgets
from explorer.ui.form import Form
from explorer.ui.gene_plots import HINTS, GenePlots
from explorer.ui.marker_table import EFFECT_KEYS, MarkerTable
from explorer.ui.parts import Button, Text, column, row
from explorer.ui.tab import Tab

_ALL, _NEAREST = "all", "nearest"
_SUMMARIES = {
    "mean": ("Mean", "High on average against the other clusters."),
    "min": ("Min", "The weakest comparison: high only if the gene beats every other cluster."),
    "median": ("Median", "High against at least half of the other clusters."),
    "max": ("Max", "The strongest comparison: high if the gene beats any one cluster."),
    "rank": (
        "Min-rank",
        "The gene's best rank in any comparison; together, the top genes set the cluster apart from all.",
    ),
}
_SUMMARY_KEYS = {label: key for key, (label, _) in _SUMMARIES.items()}
_KINDS = "Table", *HINTS
_P_VALUES = (
    "These p-values overstate: the clusters were drawn to differ in these very genes, "
    "and cells of one sample are not independent replicates. They ignore “Compare within”."
)
_PLOTTED = {"Dot plot": 24, "Heatmap": 24, "Violins": 8}
_MOST_PASTED = 60


@dataclass(frozen=True)
class _Found:
    query: MarkerQuery
    against: int | None
    scores: Scores
    tests: dict[str, np.ndarray]


class MarkersPanel(Tab):
    follows = (*Tab.follows, "selection", "held")
    words = (*_KINDS, *_SUMMARY_KEYS, *EFFECT_KEYS, "p-values", "hide")

    def __init__(self, session: Session) -> None:
        super().__init__(session)

        def again(_: object) -> None:
            self.refresh()

        self._kind = widgets.switch("Show markers as", _KINDS, again)
        self._against = widgets.select(
            "Against", "The clusters that this one is compared with.", {"All others": _ALL}, again, width=135
        )
        self._summary = widgets.select(
            "Summary",
            "How a gene's comparisons with each cluster become one score.",
            _SUMMARY_KEYS,
            again,
            width=115,
        )
        self._search = widgets.text_input(
            "Find genes", "Part of a name, or a pasted list of genes.", again, "value_input"
        )
        self._hide = widgets.checkbox(
            "Hide ribosomal and mitochondrial genes",
            "They often top the list without naming a cell type.",
            again,
        )
        self._heading, self._hint, self._note = (
            Text("heading", margin=(4, 0, 0, 0)),
            Text("hint"),
            Text("note"),
        )
        self._table = MarkerTable(self._paint, self.refresh)
        self._plots: GenePlots | None = None
        self._more = column(sizing_mode="stretch_width", visible=False)
        self._tests = widgets.checkbox("Show p-values", "Wilcoxon and Kruskal-Wallis tests.", again)
        options = Button(
            "Options", "P-values, blocking by sample and a least fold change.", self._toggle_options, look="text"
        )
        self.view[:0] = [
            row(self._kind.view, options),
            row(self._against.view, self._summary.view, self._search.view),
            self._hide.view,
            self._more,
        ]
        self.body.objects = [self._heading, self._hint, self._note, self._table.view]
        session.watch(self._mark_gene, "colour_by")

    def arrange(self, scene: Scene) -> None:
        self._kind.set([*scene.shows(_KINDS), "Table"][0])
        self._summary.set(_SUMMARY_KEYS[[*scene.shows(_SUMMARY_KEYS), "Mean"][0]])
        self._table.sort_by(EFFECT_KEYS[[*scene.shows(EFFECT_KEYS), "AUC"][0]])
        self._tests.set(bool(scene.shows(["p-values"])))
        against = scene.word("against") or _ALL
        self._against.set(against, options={against: against})
        self._hide.set(bool(scene.shows(["hide"])))
        self._search.set(scene.word("find"), value_input=scene.word("find"))
        if self._more.visible != (self._tests.value or "block" in scene.options):
            self._toggle_options()

    @property
    def arrangement(self) -> dict[str, str]:
        chosen = self._kind.value, _SUMMARIES[self._summary.value][0], self._table.sorted_by
        words = [word for word in chosen if word not in ("", "Table", "Mean", "AUC")]
        words += ["p-values"] * self._tests.value + ["hide"] * self._hide.value
        against = self._against.value * (self._against.value != _ALL)
        return {"show": ",".join(words), "against": against, "find": " ".join(self._typed())}

    def _paint(self, gene: str) -> None:
        self.session.colour_by = BY_CLUSTER if self.session.colour_by == ("gene", gene) else ("gene", gene)

    def _mark_gene(self) -> None:
        kind, name = self.session.colour_by
        self._table.view.chosen = name if kind == "gene" else None

    def _toggle_options(self) -> None:
        if not self._more.objects:
            scoring = Form(self.session, ["block", "lfc"])
            self._more.objects = [self._tests.view, row(*scoring.views, styles={"gap": "16px"})]
        self._more.visible = not self._more.visible

    def update(self, shown: Partition) -> None:
        try:
            selection, held = self.session.selection, self.session.held
            query = MarkerQuery.between(shown, selection or held, held) if held else MarkerQuery.of(shown, selection)
            self._list_opponents(query)
            if self._kind.value != "Table" and len(self._typed()) > 1:
                self._plot_pasted(query)
            elif held:
                self._score(query, 1)
            elif self._against.value == _NEAREST:
                self.compute((query.nearest(),), lambda nearest: self._score(query, nearest))
            else:
                names = query.groups.names
                self._score(query, None if self._against.value == _ALL else names.index(self._against.value))
        except Refusal as refusal:
            self.say(str(refusal))

    def _list_opponents(self, query: MarkerQuery) -> None:
        names = query.groups.names[: min(300, query.groups.count)]
        choices = {"All others": _ALL, "The nearest": _NEAREST}
        choices |= {f"Cluster {query.coloured.label(g)}": name for g, name in enumerate(names) if g != query.group}
        if self.session.held:
            choices = {"The held cells": _ALL}
        self._against.set(self._against.value if self._against.value in choices.values() else _ALL, options=choices)

    def _typed(self) -> list[str]:
        return re.findall(r"[^\s,;\"']+", self._search.widget.value_input or "")

    def _score(self, query: MarkerQuery, against: int | None) -> None:
        if self._kind.value != "Table" and self.session.selection is None and against is None and not self._typed():
            top = query.shown.pipeline.top_markers(query.groups)
            self.compute((top,), lambda table: self._plot_each_clusters_best(query, table))
            return
        tests = query.p_values(against) if self._tests.value and self._kind.value == "Table" else ()
        self.compute(
            (query.scores(against), *tests),
            lambda scores, *p: self._show(
                _Found(query, against, scores, dict(zip(("wilcoxon", "kruskal"), p, strict=False)))
            ),
        )

    def _show(self, found: _Found) -> None:
        query, summary = found.query, self._summary.value
        data, block = query.shown.pipeline.data, query.shown.pipeline.settings.markers.block
        order = self._table.order(data.genes, found.scores, summary, found.tests)
        listed = order[self._wanted(data)[order]]
        others = "the other clusters" if found.against is None else query.title(found.against)
        heading = f"Markers of {query.title(query.group)} against {others}" + (
            f", within each {block}" if block else ""
        )
        significant = {"significant": int((found.tests["wilcoxon"] < 0.05).sum())} if found.tests else {}
        notes = [f"{count:,} genes have a Wilcoxon p below 0.05. {_P_VALUES}" for count in significant.values()]
        notes += [f"{query.shared:,} cells are in both selections, and are left out."] * bool(query.shared)
        if len(found.scores.confounded):
            names = ", ".join(query.groups.names[other] for other in found.scores.confounded[:20])
            notes.append(
                f"Confounded: it shares no {block} with cluster {names}. "
                f"Those differences may be the {block}'s, not the cell type's."
            )
        if not len(listed):
            self.say("No gene matches the search.")
        elif self._kind.value == "Table":
            hint = _SUMMARIES[summary][1] if found.against is None else "The genes that tell these two apart."
            self._arrange(
                heading,
                f"{hint} Click a gene to paint it; select a cluster to see its own.",
                notes,
                self._table.view,
            )
            self._table.show(heading, data.genes, listed, found.scores, summary, found.tests)
            self.read(
                top_gene=str(data.genes[listed[0]]), summary=_SUMMARIES[summary][0], effect=self._table.sorted_by,
                top_share=float(found.scores.columns["detected"][listed[0]]), confounded=len(found.scores.confounded),
                **significant,
            )  # fmt: skip
        else:
            self._plot(query, listed[: _PLOTTED[self._kind.value]].tolist(), heading, notes)

    def _wanted(self, data: Dataset) -> np.ndarray:
        typed = self._typed()
        if len(typed) > 1:
            return np.isin(
                np.arange(len(data.genes)),
                [gene for name in typed if (gene := data.find_gene(name)) is not None],
            )
        if typed:
            return np.array([typed[0].casefold() in gene.casefold() for gene in data.genes])
        return ~_housekeeping(data) if self._hide.value else np.ones(len(data.genes), bool)

    def _plot_pasted(self, query: MarkerQuery) -> None:
        found = {name: query.shown.pipeline.data.find_gene(name) for name in self._typed()}
        genes = list(dict.fromkeys(gene for gene in found.values() if gene is not None))
        missing = [name for name, gene in found.items() if gene is None]
        notes = [f"Not in these data: {', '.join(missing[:30])}"] if missing else []
        if len(genes) > _MOST_PASTED:
            notes.append(f"The first {_MOST_PASTED} of {len(genes)} genes are shown.")
        if genes:
            self._plot(query, genes[:_MOST_PASTED], "Your genes", notes)
        else:
            self.say(notes[0])

    def _plot_each_clusters_best(self, query: MarkerQuery, table: dict[str, np.ndarray]) -> None:
        count, usable = min(query.groups.count, _MOST_PASTED), self._wanted(query.shown.pipeline.data)
        genes = best_of_each(table, usable, count, _PLOTTED[self._kind.value])
        self._plot(query, genes, "The top markers of each cluster, by mean AUC", [])

    def _plot(self, query: MarkerQuery, genes: list[int], heading: str, notes: list[str]) -> None:
        pipeline, kind = query.shown.pipeline, self._kind.value

        def draw(found: Any) -> None:
            self._plots = self._plots or GenePlots(self._paint)
            self._plots.show(kind, pipeline.data.genes[genes].tolist(), found, query.coloured, theme(self.session.dark))
            self._arrange(heading, HINTS[kind], notes, self._plots.view)

        self.compute((query.profiles(genes),), draw)

    def _arrange(self, heading: str, hint: str, notes: list[str], content: Any) -> None:
        self._heading.text, self._hint.text, self._note.text = heading, hint, "\n".join(notes)
        if content not in self.body.objects:
            self.body.append(content)
        for item in self.body.objects[3:]:
            item.visible = item is content


@lru_cache(maxsize=1)
def _housekeeping(data: Dataset) -> np.ndarray:
    return data.mitochondrial | ribosomal(data.genes)
