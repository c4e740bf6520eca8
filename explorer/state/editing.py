"""What the user does to the selected cells, and to the pins."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

from explorer.core.colours import Coloured
from explorer.core.grouping import UNNAMED, Grouping
from explorer.core.naming.names import called, make_up
from explorer.engine.pins import Pin
from explorer.engine.work import LONGEST_NAME, Cells, Work
from explorer.state.session import Session
from explorer.state.shown import Partition, Selection

NAMES = "(your names)"  # among the annotations


def cells_of(session: Session, shown: Partition, selection: Selection, source: str = "") -> Cells:
    pipeline = shown.pipeline
    how = (selection.how if session.is_in_view(shown) else {}) | ({"source": source} if source else {})
    return Cells(shown.kept.rows[selection.mask], how, pipeline.settings.terse(pipeline.data))


def present_name(session: Session) -> str:
    """If all the selected cells have the same."""
    if not (session.work and session.shown and session.selection):
        return ""
    names = session.work.names.take(session.shown.kept.rows[session.selection.mask]).names
    return names[0] if len(names) == 1 and names[0] != UNNAMED else ""


def _title(work: Work, cells: Cells, selection: Selection) -> str:
    together = Grouping.by_size(np.zeros(len(cells.rows), int))
    return (called(make_up(together, work.names.take(cells.rows))[0]) or selection.title)[:LONGEST_NAME]


def _act(session: Session, how: Callable[[Work, Cells, Partition, Selection], Work]) -> None:
    if (shown := session.shown) and (selection := session.selection):
        session.edit(lambda work: how(work, cells_of(session, shown, selection), shown, selection))


def name(session: Session, text: str) -> None:
    _act(session, lambda work, cells, *_: work.name(text, cells))


def note(session: Session, text: str) -> None:
    _act(session, lambda work, cells, *_: work.note(text, cells))


def drop(session: Session) -> None:
    _act(session, lambda work, cells, _, selection: work.drop(_title(work, cells, selection), cells))


def zoom(session: Session) -> None:
    _act(session, lambda work, cells, _, own: work.zoom(_title(work, cells, own), cells, cells.options or {}))


def merge(session: Session) -> None:
    def merged(work: Work, cells: Cells, shown: Partition, selection: Selection) -> Work:
        after = work.merge(shown.clusters.groups, selection.clusters if cells.how else (), cells)
        session.select_cluster(selection.clusters[0])  # which follows its cells into the new one
        return after

    _act(session, merged)


def pin(session: Session) -> None:
    """Keep the present partition, and make it A."""
    if (shown := session.shown) is None:
        return
    own = next((pin for pin in session.pins if pin.coloured.groups is shown.clusters.groups), None)
    if own is None or own.coloured.title != shown.clusters.title:
        taken = {pin.name for pin in session.pins} | set(shown.pipeline.data.categories)
        # A removed voter's name stays taken, or its consensus would be restored with another's votes.
        taken |= {voter for pin in session.pins for voter in (pin.options or {}).get("voters") or ()}
        title = next(title for number in count(1) if (title := f"Pin {number}") not in taken)
        own = new = Pin(title, replace(shown.clusters, called=()), shown.kept.rows, shown.options)
        session.edit(lambda work: replace(work, pins=(*work.pins, new)))
    session.compare(own, session.sides[1])


def annotation(session: Session, title: str) -> Pin | None:
    """As a side of a comparison."""
    if (shown := session.shown) is None:
        return None
    rows, every = shown.kept.rows, np.arange(shown.work.cells)
    groups = shown.work.names if title == NAMES else shown.pipeline.data.categories[title]
    like = (session.pinned or shown.clusters).moved(rows, every)
    return Pin(title, Coloured.of(title, groups.take(every), like), every)
