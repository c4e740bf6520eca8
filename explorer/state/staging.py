"""Brings a scene onto the screen, step by step as the results come."""

from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import Any

import numpy as np

from explorer.core.errors import Refusal
from explorer.core.markers.gene_index import GeneIndex
from explorer.engine.naming import gene_number
from explorer.engine.offers import key_of
from explorer.engine.settings import Settings
from explorer.engine.stage import Stage
from explorer.engine.work import ALL, OF_ALL_VIEWS, Cells, Work
from explorer.state import editing
from explorer.state.keeper import reopening
from explorer.state.opening import Opening
from explorer.state.painting import BY_CLUSTER, colourings
from explorer.state.scene import CELLS, Scene, as_rows, merges_of, perhaps
from explorer.state.session import Session
from explorer.state.shown import Notice, Partition, Selection

LINK = "The link"
# It yields what it waits for: data to be opened, a stage, or None for the clusters. It is sent the result.
Steps = Generator[Opening | Stage[Any] | None, Any, Any]


class Staging:
    def __init__(self, session: Session, arrange_panel: Callable[[Scene], None]) -> None:
        self._session, self._arrange_panel, self._slot = session, arrange_panel, session.slot()
        self._steps: Steps | None = None
        self._on_clusters: Callable[[], None] | None = None
        session.watch(self._clusters_came, "shown")
        session.watch(lambda: self._stop() if session.problem or session.stopped else None, "problem", "stopped")

    def show(self, scene: Scene, source: str) -> None:
        """`source` says whose fault it is if the scene does not fit the data. All of it can be undone."""
        session, steps = self._session, self._staged(scene, source == LINK)
        self._stop()
        session.problem = ""
        self._steps = steps

        def go_on(result: object = None) -> None:
            try:
                awaited = steps.send(result) if steps is self._steps else False
            except StopIteration:
                self._steps = None
            except Refusal as refusal:
                session.problem = f"{source}: {refusal}"
            else:
                if isinstance(awaited, Opening):
                    session.keeper.open(awaited, go_on)
                elif isinstance(awaited, Stage):
                    self._slot.want((awaited,), go_on, session.complain)
                elif awaited is None:
                    self._on_clusters = lambda: go_on(session.shown)
                    self._clusters_came()

        go_on()

    def _stop(self) -> None:
        self._steps = self._on_clusters = None

    def _clusters_came(self) -> None:
        def act() -> None:
            if self._on_clusters and self._session.is_current:
                action, self._on_clusters = self._on_clusters, None
                action()

        if self._on_clusters:
            self._session.dispatch(act)

    def _staged(self, scene: Scene, is_link: bool) -> Steps:
        session = self._session
        if opening := self._opening(scene.word("data")):
            yield opening
        if session.notice and session.notice.passing:
            session.notice = None
        if not (session.work and session.data):
            raise Refusal("Open data first.")
        Settings.of(session.data, **scene.options)
        session.param.update(selection=None, held=None, probed=None, colour_by=BY_CLUSTER, twin="")
        session.compare(None)
        zoom, given = scene.word("zoom"), {name: own for name, own in scene.options.items() if own is not None}
        outer = {name: own for name, own in given.items() if not zoom or name in (*OF_ALL_VIEWS, "batch")}
        if is_link and session.keeper.is_worked_on and session.work.go_to(ALL).options not in (outer, {}):
            session.notice = _way_back(session, session.work)
        if zoom:
            session.change(session.work.go_to(ALL).using(outer), scene)
            shown = yield None
            if zoom.startswith(CELLS):  # also those that the filter drops, since some defaults follow their number
                cells = Cells(as_rows(zoom, shown.work.cells))
                session.edit(lambda work: work.zoom("From a link", cells, {}))
            else:
                session.selection = yield from _chosen(shown, zoom)
                editing.zoom(session)
        session.change((session.work if zoom else session.work.go_to(ALL)).using(scene.options), scene)
        shown = yield None
        merged, wanted = merges_of(shown, (yield shown.pipeline.unmerged)), scene.word("merge")
        if merged and merged != wanted:
            again: dict[str, Callable[[], None]] = {"Undo my merges": partial(self._unmerge, scene)}
            session.notice = Notice("You have merged these clusters, so your numbers differ.", again, passing=True)
            scene = Scene({key: text for key, text in scene.words.items() if key != "select"}, scene.options)
        elif session.work.drops and not zoom.startswith(CELLS):
            session.notice = Notice("The cells that you dropped stay out, so your numbers may differ.", passing=True)
        for together in filter(None, wanted.split(",") if not merged else ()):
            session.selection = yield from _chosen(shown, together.replace("+", ","))
            editing.merge(session)
            shown = yield None
        session.held = yield from _chosen(shown, scene.word("hold"))
        session.selection = yield from _chosen(shown, scene.word("select"))
        if not is_link and scene.word("name") not in ("", editing.present_name(session)):
            editing.name(session, scene.word("name"))
        self._dress(scene, shown)
        self._arrange_panel(scene)

    def _unmerge(self, scene: Scene) -> None:
        self._session.edit(Work.unmerge)
        self.show(scene, LINK)

    def _opening(self, key: str) -> Opening | None:
        """None if those data are open."""
        session, offers = self._session, self._session.seat.offers
        if has_open(session, key):
            return None
        if offer := offers.get(key_of(key)):
            return Opening(offer.paths)
        if (saved := reopening(session.seat, key, Opening([]))).inputs:
            return saved
        raise Refusal(f"There are no data {key!r} here.{perhaps(key, offers)}")

    def _dress(self, scene: Scene, shown: Partition) -> None:
        session, data = self._session, shown.pipeline.data
        if gene := scene.word("gene"):
            session.colour_by = "gene", data.genes[gene_number(data, gene)]
        elif colour := scene.word("colour"):
            session.colour_by = colourings(data)[one_of(colour, colourings(data), "colouring")]
        if cell := scene.word("cell"):
            session.probed = _place(cell, len(data.cells), "cell")
        if annotation := scene.word("compare"):
            session.compare(editing.annotation(session, one_of(annotation, data.categories, "annotation")))
        if twin := scene.word("twin"):
            session.show_twin(twin)


def _way_back(session: Session, before: Work) -> Notice:
    """Undo does not outlast a reload, so the work is also kept as it was."""
    options = before.go_to(ALL).options
    session.keeper.set_aside(before)
    back = {"Back to mine": lambda: session.edit(lambda work: work.go_to(ALL).using(options))}
    return Notice("The link has changed your settings. A copy of your work is under Open data.", back, passing=True)


def has_open(session: Session, key: str) -> bool:
    """Whether the data that a scene names, if any, are open."""
    if not (key and session.data and session.opened):
        return not key
    if offer := session.seat.offers.get(key_of(key)):
        return offer.paths == session.opened.paths
    return key_of(key) in (session.data.fingerprint, key_of(session.data.name))


def one_of(typed: str, known: Iterable[str], what: str) -> str:
    """In any letter case."""
    known = list(known)
    for name in sorted(known, key=lambda own: own != typed):
        if name.casefold() == typed.strip().casefold():
            return name
    raise Refusal(f"There is no {what} {typed!r}.{perhaps(typed, known) if known else ''}")


def _place(number: str, count: int, what: str) -> int:
    if not (number.isdecimal() and len(number) < 12 and 1 <= int(number) <= count):
        raise Refusal(f"There is no {what} {number}: they are numbered from 1 to {count:,}.")
    return int(number) - 1


def _chosen(shown: Partition, text: str) -> Steps:
    """Any cells; or clusters, by their places in the list, by a gene that is highest there, or by annotation:group."""
    groups, data, clusters = shown.clusters.groups, shown.pipeline.data, set[int]()
    if text.startswith(CELLS):
        mask = np.isin(shown.kept.rows, as_rows(text, len(data.cells)))
        return Selection("From a link", mask) if mask.any() else None
    for word in filter(None, map(str.strip, text.split(","))):
        if word.isdecimal():
            clusters.add(_place(word, len(groups), "cluster"))
        elif ":" in word:
            column, _, group = word.partition(":")
            labels = data.categories[one_of(column, data.categories, "annotation")].take(shown.kept.rows)
            own = labels.codes == labels.names.index(one_of(group, labels.names, "group"))
            clusters.add(int(np.bincount(groups.codes[own]).argmax()))
        else:
            gene = gene_number(data, word)

            def highest(index: GeneIndex, gene: int = gene) -> int:
                return int(groups.means(index.values(gene)[:, None]).argmax())

            clusters.add((yield Stage("Finding the gene", highest, (shown.pipeline.gene_index,), (groups, gene))))
    return Selection.of(groups, clusters)
