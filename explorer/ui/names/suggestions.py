"""Names that marker lists suggest, with the genes for and against. None is applied unasked."""

from functools import partial

from explorer.core.naming.gene_lists import GeneList
from explorer.core.naming.suggest import Suggestion
from explorer.engine.naming import suggestions
from explorer.engine.work import ALL, Work
from explorer.io.gene_lists import built_in
from explorer.state import editing
from explorer.state.session import Session
from explorer.state.shown import Partition, Selection
from explorer.ui import widgets
from explorer.ui.names.list_drop import list_drop
from explorer.ui.parts import Button, Links, Table, Text, column, number, row
from explorer.ui.tab import Tab

_EVERY, _OWN, _EVERYWHERE = "Built in: all tissues", "Your own", ("Blood and immune", "Any tissue")
_BUILT_IN = "The built-in lists, for human and mouse, are model-labelled: check the genes before you publish a name."
_MOST_ROWS = 300


class Suggestions(Tab):
    follows = (*Tab.follows, "selection")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._drawn: tuple[Partition, list[list[Suggestion]]] | None = None
        self._own: object = None
        tissues = dict.fromkeys(own.tissue for own in built_in() if own.tissue != "Any tissue")
        self._menu = {_EVERY: _EVERY} | {f"Built in: {tissue.lower()}": tissue for tissue in tissues}
        self._lists = widgets.select(
            "Marker lists", "Each tissue includes blood and stroma.", self._menu, lambda _: self.refresh()
        )
        accept = Button("Accept all", "Give each unnamed cluster its best name.", self._accept_all, look="low")
        self._hint, self._heading = Text("hint"), Text("heading")
        self._table = Table("Suggestions", choose=lambda cluster: session.select_cluster(cluster))
        self._choices = [(Links("plain"), Text("hint")) for _ in range(3)]
        self.view[:0] = [row(self._lists.view, accept)]
        details = column(
            self._heading, *(part for own in self._choices for part in own), styles={"overflow": "hidden auto"}
        )
        self.body.objects = [self._hint, self._table, details]
        self.view.append(list_drop(session, "Drop your own marker lists (CSV or GMT)", "markers"))

    def _chosen(self, work: Work) -> tuple[GeneList, ...]:
        own = work.lists.get("markers")
        choice = _OWN if own and own is not self._own else self._lists.value
        self._own, choice = own, _EVERY if choice == _OWN and not own else choice
        self._lists.set(choice, options=self._menu | ({_OWN: _OWN} if own else {}))
        self._hint.text = f"From your {len(own):,} lists." if own and choice == _OWN else _BUILT_IN
        if own and choice == _OWN:
            return own
        return tuple(own for own in built_in() if choice == _EVERY or own.tissue in (choice, *_EVERYWHERE))

    def update(self, shown: Partition) -> None:
        whole = shown.pipeline if shown.work.at == ALL else shown.work.go_to(ALL).pipeline(shown.pipeline.data)
        self.compute((suggestions(shown.pipeline, whole, self._chosen(shown.work)),), partial(self._draw, shown))

    def _draw(self, shown: Partition, found: list[list[Suggestion]]) -> None:
        self._drawn, clusters, selection = (shown, found), shown.clusters, self.session.selection
        rows = []
        for cluster, own in enumerate(found[:_MOST_ROWS]):
            best = [own[0].name, {"text": number(own[0].score), "bar": own[0].score}] if own else ["none fits", ""]
            rows.append(
                {
                    "key": cluster,
                    "cells": [{"text": clusters.label(cluster), "swatch": clusters.colours[cluster]}, *best],
                }
            )
        tip = "From 0 to 1: how high the list's genes are here, against the other clusters."
        self._table.show([{"title": "Cluster"}, {"title": "Suggested"}, {"title": "Score", "tip": tip}], rows)
        cluster = selection.cluster if selection and selection.cluster and selection.cluster < len(found) else 0
        self._table.chosen, own = cluster, found[cluster] if found else []
        self._heading.text = f"Cluster {clusters.label(cluster)}" + ": no list fits" * (not own)
        for place, (links, genes) in enumerate(self._choices):
            if place >= len(own):
                links.show([])
                genes.text = ""
                continue
            one = own[place]
            links.show(
                [(f"Name it {one.name}", partial(self._accept, {cluster: one.name})), f"score {number(one.score)}"]
            )
            against = [f"{gene} is low" for gene in one.missing[:8]] + [
                f"{gene} is high" for gene in one.unexpected[:8]
            ]
            genes.text = f"For: {', '.join(one.genes_for[:12]) or 'none'}. Against: {', '.join(against) or 'none'}."

    def _accept_all(self) -> None:
        if self._drawn:
            shown, found = self._drawn
            called = shown.clusters.called or [""] * len(found)
            self._accept({cluster: own[0].name for cluster, own in enumerate(found) if own and not called[cluster]})

    def _accept(self, names: dict[int, str]) -> None:
        if not (names and self._drawn and (shown := self._drawn[0]) is self.session.shown):
            return
        whose = "the user's" if self._lists.value == _OWN else "built-in, model-labelled"

        def named(work: Work) -> Work:
            for cluster, name in names.items():
                if selection := Selection.of(shown.clusters.groups, [cluster]):
                    source = f"suggestions from {whose} marker lists"
                    work = work.name(name, editing.cells_of(self.session, shown, selection, source))
            return work

        self.session.edit(named)
