"""All that a user has made of a data set. It is never changed in place, so undoing is going back to the last one."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from explorer.core.colours import Coloured
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.naming.gene_lists import GeneList
from explorer.core.naming.names import called, make_up, renamed, unnamed
from explorer.core.preprocess.doublets import Doublets
from explorer.core.preprocess.qc import MIN_CELLS, CellFilter, KeptCells
from explorer.engine.pins import Pin, as_columns
from explorer.engine.pipeline import Pipeline
from explorer.engine.settings import Settings
from explorer.engine.stage import Stage
from explorer.io.dataset import Dataset, Focus

ALL = "All cells"
LONGEST_NAME, LONGEST_NOTE = 80, 2000
OF_ALL_VIEWS = {*CellFilter.settings(), *Doublets.settings()}
_FOUND_ANEW = {"resolution", "clusters", "voters", "reuse_pcs", "reuse_map", "reuse_labels"}  # in a zoom

Options = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Found:
    """A view's latest results."""

    asked: tuple[Options, str]  # the options as given, and the digest of the focus
    used: Options
    kept: KeptCells
    unmerged: Grouping
    clusters: Coloured
    xy: np.ndarray | None


@dataclass(frozen=True, eq=False)
class View:
    """The whole data set, or a zoom."""

    parent: str | None = None
    rows: np.ndarray | None = None
    options: Options = field(default_factory=dict)
    merges: dict[str, tuple[int, ...]] = field(default_factory=dict)
    found: Found | None = None
    saved: dict[str, Stage[Any]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Cells:
    """Some cells, and how they were chosen: `clusters` or a `gate` in a view with these options, or by hand."""

    rows: np.ndarray
    how: Options = field(default_factory=dict)
    options: Options | None = None


@dataclass(frozen=True, eq=False)
class Act:
    """One call of the Python API, for the script that replays the work."""

    verb: str
    text: str | None
    view: str
    cells: Cells | None = None


@dataclass(frozen=True, eq=False)
class Work:
    cells: int
    names: Grouping
    views: dict[str, View]  # parents come before their zooms
    at: str = ALL
    notes: tuple[tuple[str, np.ndarray], ...] = ()
    drops: dict[str, np.ndarray] = field(default_factory=dict)  # by their reasons
    pins: tuple[Pin, ...] = ()
    lists: dict[str, tuple[GeneList, ...]] = field(default_factory=dict)  # the user's "markers" and "sets"
    acts: tuple[Act, ...] = ()

    @classmethod
    def begin(cls, cells: int, options: Options) -> "Work":
        return cls(cells, unnamed(cells), {ALL: View()}).using(options)

    # The present view

    @property
    def view(self) -> View:
        return self.views[self.at]

    @property
    def options(self) -> Options:
        """The cell filter's are the same in all views."""
        shared = {name: value for name, value in self.views[ALL].options.items() if name in OF_ALL_VIEWS}
        return self.view.options | shared

    @property
    def trail(self) -> list[str]:
        return [*(self.go_to(self.view.parent).trail if self.view.parent else ()), self.at]

    @property
    def focus(self) -> Focus:
        view = self.view
        if view.rows is None and not self.drops:
            return Focus(None, "", view.merges, view.saved)
        rows = np.arange(self.cells) if view.rows is None else view.rows
        left = np.setdiff1d(rows, np.concatenate([np.empty(0, int), *self.drops.values()]))
        notes = [f"This is a zoom into {len(rows):,} cells."] * (view.rows is not None)
        notes += [f"{len(rows) - len(left):,} cells were dropped by choice."] * (len(left) < len(rows))
        batch = self.views[ALL].options.get("batch", "") if view.parent else None
        return Focus(left, " ".join(notes), view.merges, view.saved, batch)

    @property
    def asked(self) -> tuple[Options, str]:
        return self.options, self.focus.digest

    def dataset(self, data: Dataset) -> Dataset:
        return replace(data, focus=self.focus, pins=as_columns(self.pins, self.cells))

    def pipeline(self, data: Dataset) -> Pipeline:
        data = self.dataset(data)
        return Pipeline(data, Settings.of(data, **self.options))

    def with_view(self, **changes: Any) -> "Work":
        return replace(self, views=self.views | {self.at: replace(self.view, **changes)})

    def using(self, options: Options) -> "Work":
        """These options, in place of all the present view's."""
        given = {name: value for name, value in options.items() if value is not None}
        own = {name: value for name, value in given.items() if name not in OF_ALL_VIEWS}
        views = self.with_view(options=own).views
        whole = {name: value for name, value in views[ALL].options.items() if name not in OF_ALL_VIEWS}
        whole |= {name: value for name, value in given.items() if name in OF_ALL_VIEWS}
        return replace(self, views=views | {ALL: replace(views[ALL], options=whole)})

    def go_to(self, view: str) -> "Work":
        if view not in self.views:
            raise Refusal(f"There is no zoom {view!r}. The views are: {', '.join(self.views)}.")
        return replace(self, at=view)

    def coloured(self, title: str, rows: np.ndarray, groups: Grouping, like: Coloured | None = None) -> Coloured:
        """Clusters of the present view. Their colours follow its last ones, or its parent's."""
        last = next(filter(None, (self.views[view].found for view in self.trail[::-1])), None)
        like = like or (last.clusters.moved(last.kept.rows, rows) if last else None)
        shares = make_up(groups, self.names.take(rows)) if len(self.names) > 1 else ()
        return replace(Coloured.of(title, groups, like), called=tuple(map(called, shares)))

    @property
    def subclusters(self) -> np.ndarray:
        """Each cell's cluster in the last zoom that holds it, or an empty text."""
        labels = np.full(self.cells, "", object)
        for name, view in self.views.items():
            if view.parent and view.found:
                labels[view.found.kept.rows] = f"{name}: " + view.found.clusters.groups.labels
        return labels

    # What the user does

    def name(self, text: str, cells: Cells) -> "Work":
        text = _tidy(text, LONGEST_NAME)
        return self._after(Act("name", text, self.at, cells), names=renamed(self.names, cells.rows, text))

    def note(self, text: str, cells: Cells) -> "Work":
        if not (text := _tidy(text, LONGEST_NOTE)):
            raise Refusal("The note is empty.")
        return self._after(Act("note", text, self.at, cells), notes=(*self.notes, (text, cells.rows)))

    def remove_note(self, text: str) -> "Work":
        return self._after(Act("remove_note", text, self.at), notes=tuple(n for n in self.notes if n[0] != text))

    def merge(self, groups: Grouping, clusters: Iterable[int], cells: Cells) -> "Work":
        """It holds for this partition only: other settings may divide the cells again."""
        if len(together := tuple(sorted({own for own in clusters if own < groups.count}))) < 2:
            raise Refusal("Select two or more clusters to merge: hold Shift as you click them.")
        merged = self.with_view(merges=self.view.merges | {repr(groups): together})
        return merged._after(Act("merge", None, self.at, cells))

    def unmerge(self) -> "Work":
        return self.with_view(merges={})._after(Act("unmerge", None, self.at))

    def drop(self, reason: str, cells: Cells) -> "Work":
        reason = _unique(_tidy(reason, LONGEST_NAME) or "Dropped", self.drops)
        after = self._after(Act("drop", reason, self.at, cells), drops=self.drops | {reason: cells.rows})
        for name, view in self.views.items():
            left = np.asarray(after.go_to(name).focus.rows)
            if (np.isin(left, view.found.kept.rows).sum() if view.found else len(left)) < MIN_CELLS:
                way_out = " Remove that zoom first." * bool(view.parent)
                raise Refusal(f"That would leave {name} with fewer than {MIN_CELLS} cells.{way_out}")
        return after

    def restore(self, reason: str) -> "Work":
        if reason not in self.drops:
            raise Refusal(f"No cells were dropped as {reason!r}.")
        drops = {own: rows for own, rows in self.drops.items() if own != reason}
        return self._after(Act("restore", reason, self.at), drops=drops)

    def zoom(self, title: str, cells: Cells, inherited: Options) -> "Work":
        """Into a view of these cells, which is new unless there is one already."""
        if len(cells.rows) < MIN_CELLS:
            raise Refusal(f"A zoom needs at least {MIN_CELLS} cells, and these are {len(cells.rows)}.")
        for name, view in self.views.items():
            if view.parent == self.at and view.rows is not None and np.array_equal(view.rows, cells.rows):
                return self.go_to(name)
        title = _unique(_tidy(title, LONGEST_NAME) or "Zoom", self.views)
        options = {name: value for name, value in inherited.items() if name not in _FOUND_ANEW | OF_ALL_VIEWS}
        views = self.views | {title: View(self.at, cells.rows, options)}
        return self._after(Act("zoom", title, self.at, cells), views=views, at=title)

    def remove_zoom(self, title: str) -> "Work":
        """With the zooms within it. The names that were given there stay."""
        if (parent := self.go_to(title).view.parent) is None:
            raise Refusal(f"{ALL} is no zoom.")
        views = {name: view for name, view in self.views.items() if title not in self.go_to(name).trail}
        return self._after(Act("remove_zoom", title, self.at), views=views, at=self.at if self.at in views else parent)

    def with_pin(self, name: str, new: Pin | None) -> "Work":
        """In place of the pin of this name, also wherever that votes."""

        def voting(options: Options) -> Options:
            voters = [new and new.name if own == name else own for own in options.get("voters", ())]
            return options | {"voters": tuple(filter(None, voters))} if name in options.get("voters", ()) else options

        def in_act(act: Act) -> Act:
            if new and act.cells and act.cells.options:
                return replace(act, cells=replace(act.cells, options=voting(act.cells.options)))
            return act

        pins = tuple(filter(None, (new if pin.name == name else pin for pin in self.pins)))
        return replace(
            self, views={title: replace(view, options=voting(view.options)) for title, view in self.views.items()},
            pins=tuple(replace(pin, options=voting(pin.options or {})) for pin in pins) if new else pins,
            acts=tuple(map(in_act, self.acts)),
        )  # fmt: skip

    def _after(self, act: Act, **changes: Any) -> "Work":
        return replace(self, acts=(*self.acts, act), **changes)


def _tidy(text: str, longest: int) -> str:
    if len(text := " ".join("".join(c if c.isprintable() else " " for c in text).split())) > longest:
        raise Refusal(f"That text has {len(text):,} characters, and up to {longest:,} fit.")
    return text


def _unique(name: str, taken: Iterable[str]) -> str:
    tries = (name if number == 1 else f"{name[: LONGEST_NAME - 6]} ({number})" for number in count(1))
    return next(own for own in tries if own not in taken)
