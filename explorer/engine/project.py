"""What the dashboard lets a user do, as calls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from explorer.core.colours import Coloured
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.naming.gate import Range
from explorer.engine import project_file, shelf
from explorer.engine.export.bundle import export
from explorer.engine.export.gathered import Gathered
from explorer.engine.export.replay import from_ranges
from explorer.engine.jobs import Engine
from explorer.engine.naming import gating
from explorer.engine.pins import Pin
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import Inputs, reading
from explorer.engine.report import Run, resolved
from explorer.engine.request import Progress
from explorer.engine.settings import overlaid, split_options
from explorer.engine.stage import Stage
from explorer.engine.work import Cells, Work
from explorer.io.choices import Choices
from explorer.io.results import Result

T = TypeVar("T")


class Project:
    """Cells are chosen by `clusters` of the present view, by a `gate`, or by `rows` of the input."""

    def __init__(
        self, engine: Engine, inputs: Inputs, options: dict[str, Any], on_progress: Callable[[Progress], None] | None
    ) -> None:
        self._engine, self._on_progress = engine, on_progress
        self._choices, options = split_options(options)
        self._path = path = shelf.project_among(inputs)
        if path:
            if self._choices != Choices():
                raise Refusal("A project file says how its input is read, so the options for reading cannot be given.")
            header = shelf.located(path)
            inputs, self._choices = header.inputs, header.choices
        self._inputs, self._data = inputs, self._get(reading(inputs, self._choices))
        self._work = Work.begin(len(self._data.cells), {})
        if path:
            self._work = project_file.read_work(path, self._data, self._choices)[1].go_to(self._work.at)
        self.use(**overlaid(self._work.options, options) if path else options)

    def use(self, **options: Any) -> None:
        """`run`'s options, in place of all that the present view had."""
        after = self._work.using(options)
        after.pipeline(self._data)  # refuses bad ones
        self._work = after

    def name(self, name: str, **cells: Any) -> None:
        """An empty name takes the cells' names away."""
        self._work = self._work.name(name, self._cells(**cells))

    def note(self, text: str, **cells: Any) -> None:
        self._work = self._work.note(text, self._cells(**cells))

    def remove_note(self, text: str) -> None:
        self._work = self._work.remove_note(text)

    def merge(self, clusters: Sequence[int | str]) -> None:
        groups = self._get(self._pipeline.clusters)
        self._work = self._work.merge(groups, _places(groups, clusters), self._cells(clusters=clusters))

    def unmerge(self) -> None:
        self._work = self._work.unmerge()

    def drop(self, reason: str, **cells: Any) -> None:
        self._work = self._work.drop(reason, self._cells(**cells))

    def restore(self, reason: str) -> None:
        self._work = self._work.restore(reason)

    def zoom(self, title: str, **cells: Any) -> None:
        own = self._work.pipeline(self._data)
        self._work = self._work.zoom(title, self._cells(**cells), own.settings.terse(own.data))

    def go_to(self, view: str) -> None:
        """A zoom's title, or "All cells"."""
        self._work = self._work.go_to(view)

    def remove_zoom(self, title: str) -> None:
        self._work = self._work.remove_zoom(title)

    def pin(self, name: str, rows: Mapping[str, str]) -> None:
        """A partition that can vote in a consensus, as the rows of each of its clusters."""
        codes = np.full(self._work.cells, -1, np.int32)
        for code, text in enumerate(rows.values()):
            codes[from_ranges(text, len(codes))] = code
        own = Pin(name, Coloured.of(name, Grouping(codes[codes >= 0], tuple(rows))), np.flatnonzero(codes >= 0), {})
        self._work = replace(self._work, pins=(*(pin for pin in self._work.pins if pin.name != name), own))

    def result(self, details: bool = False) -> Result:
        """As from `run`, with each cell's `name`, `subcluster` and `note`."""
        with self._run() as run:
            gathered = Gathered.of(run.start, self._data, self._work, details)
        run.conclude(gathered.whole, gathered.result.summary)
        return gathered.result

    def export(self, folder: str | Path, details: bool = False) -> Result:
        return export(self._run(), self._inputs, self._data, self._work, Path(folder).expanduser(), details, self._path)

    def _run(self) -> Run:
        return Run(self._engine, asdict(self._choices), self._on_progress)

    def _get(self, stage: Stage[T]) -> T:
        return self._engine.submit(stage, self._on_progress).result()

    @property
    def _pipeline(self) -> Pipeline:
        with self._run() as run:
            return resolved(run.start, self._work.pipeline(self._data))

    def _cells(
        self, clusters: Sequence[int | str] | None = None, gate: Mapping[str, Range] | None = None,
        rows: str | Sequence[int] | None = None, source: str = "",
    ) -> Cells:  # fmt: skip
        if sum(way is not None for way in (clusters, gate, rows)) != 1:
            raise Refusal("Choose the cells by one of clusters, gate and rows.")
        how: dict[str, Any] = {"source": source} if source else {}
        if rows is not None:
            return Cells(
                from_ranges(rows if isinstance(rows, str) else " ".join(map(str, rows)), self._work.cells), how
            )
        own = self._pipeline
        if gate is not None:
            how["gate"] = {str(gene): tuple(map(_limit, limits)) for gene, limits in gate.items()}
            mask = self._get(gating(own, how["gate"]))
        else:
            groups, how["clusters"] = self._get(own.clusters), list(map(_plain, clusters or ()))
            mask = np.isin(groups.codes, _places(groups, how["clusters"]))
        return Cells(self._get(own.kept).rows[mask], how, own.settings.terse(own.data))


def _limit(given: float | None) -> float | None:
    """As a script can spell it."""
    return None if given is None else float(np.clip(given, -1e30, 1e30))


def _plain(cluster: int | str) -> int | str:
    return str(cluster) if isinstance(cluster, str) else int(cluster)


def _places(groups: Grouping, clusters: Sequence[int | str]) -> list[int]:
    if unknown := [name for name in map(str, clusters) if name not in groups.names]:
        raise Refusal(f"There is no cluster {unknown[0]} here. There are: {', '.join(groups.names[:60])}.")
    return [groups.names.index(str(name)) for name in clusters]
