"""Opens a tab's data, finds the work that was saved on them, and keeps it saved."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np

from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.engine.project_file import Header, names_by_cell, read_header, read_work
from explorer.engine.reading import absolute_paths
from explorer.engine.settings import OPTIONS, fitting, overlaid
from explorer.engine.shelf import located, project_among
from explorer.engine.stage import Stage
from explorer.engine.work import ALL, Cells, Work
from explorer.io.dataset import Dataset
from explorer.state import saver
from explorer.state.opening import Opening
from explorer.state.seat import Seat
from explorer.state.shown import Notice

if TYPE_CHECKING:
    from explorer.state.session import Session

# The project files that this server has had open, by their data's usual places, so that a reload finds them.
_projects: dict[Path, Path] = {}


@dataclass(frozen=True, eq=False)
class _Recalled:
    path: Path
    header: Header | None = None
    work: Work | None = None
    outdated: Path | None = None  # work on what these inputs held before
    problem: str = ""


def reopening(seat: Seat, fingerprint: str, usual: Opening) -> Opening:
    """What a tab had open before it was reloaded, if that can be found."""
    with suppress(Refusal):
        path = _projects.get(place := seat.shelf.place(fingerprint), place)
        header = located(path)
        if seat.is_student and not seat.key_for(header.inputs):
            return usual
        if header.revision or header.inputs != usual.paths:
            return Opening([path])
    return usual


class Keeper:
    def __init__(self, session: "Session", launch: dict[str, Any]) -> None:
        self._session, self._launch, self._slot = session, launch, session.slot()
        self._saver: saver.Saver | None = None
        self._awaited: Path | None = None  # a project file whose input was missing
        self._edited = False
        self._incomplete = False  # the saved work could not be opened whole, so its file must not be replaced
        self._alarm: Notice | None = None  # that a later save makes void

    def open(self, opening: Opening, then: Callable[[], None] = lambda: None) -> None:
        """If it cannot be read, what is open stays open."""
        session = self._session
        session.param.update(tried=opening, problem="")
        self._awaited = project_among(opening.inputs) or self._awaited

        def read(plan: tuple[Opening, Stage[Dataset]]) -> None:
            session.tried = own = plan[0]
            both = Stage(
                "Looking for saved work",
                lambda data: (data, self._recall(own, data)),
                plan[1:],
                uuid4(),
                transient=True,
            )
            self._slot.want((both,), lambda found: self._take(own, found[0], found[1], then), session.complain)

        self._slot.want((opening.plan(session.seat),), read, session.complain)

    @property
    def path(self) -> Path | None:
        return self._saver.path if self._saver else None

    @property
    def is_worked_on(self) -> bool:
        return bool(self._saver and self._saver.header.revision)

    def set_aside(self, work: Work) -> None:
        if self._saver:
            self._saver.keep_copy(work)

    def forget_tried(self) -> None:
        self._slot.drop()
        self._session.param.update(tried=self._session.opened, problem="")

    def save(self, work: Work, edited: bool, overrule: bool = False) -> None:
        """Until the user has changed something, the file stays as it is."""
        self._edited |= edited
        if self._saver and self._edited:
            self._saver.save(work, edited, overrule or self._incomplete)
            self._incomplete = False

    def _recall(self, opening: Opening, data: Dataset) -> _Recalled:
        saver.writer.submit(int).result()  # a tab that was just reloaded may have a save under way
        shelf = self._session.seat.shelf
        found = _Recalled(shelf.place(data.fingerprint))
        for path in filter(None, (opening.project, self._awaited)):
            with suppress(Refusal):
                if read_header(path).fingerprint == data.fingerprint:
                    found = _Recalled(path)
                    break
        try:
            if found.path.exists() and read_header(found.path).revision:
                return _Recalled(found.path, *read_work(found.path, data, opening.choices))
        except Refusal as refusal:
            return replace(found, problem=f"The saved work on these data cannot be opened, and is kept. {refusal}")
        earlier = [opening.project] if opening.project else []
        earlier += [path for path, own in shelf.projects() if own.revision and own.inputs == opening.paths != ()]
        if opening.again:  # it is the choices that have changed
            return found
        return replace(
            found, outdated=next((p for p in earlier if read_header(p).fingerprint != data.fingerprint), None)
        )

    def _take(self, opening: Opening, data: Dataset, found: _Recalled, then: Callable[[], None]) -> None:
        session, old = self._session, found.header
        tables = old.choices.annotations if old and not (opening.again or opening.choices.annotations) else ()
        if tables and opening.paths and all(Path(own).exists() for own in tables):
            self.open(replace(opening.choosing(annotations=tables), again=False), then)
            return
        choices = replace(opening.choices, annotations=tuple(map(str, absolute_paths(opening.choices.annotations))))
        header = Header(data.name, data.fingerprint, opening.paths, choices, self._launch, old.revision if old else "")
        if self._saver and session.work and opening.again and self._saver.path == found.path and not self._incomplete:
            self._saver.header = replace(header, revision=self._saver.header.revision)
            session.take(opening, data, session.work, keep_history=True)
            self.save(session.work, True)
            return
        is_first = session.data is None
        # What the command line says of annotations and filtering is for its own data.
        wanted = {n: v for n, v in self._launch.items() if is_first or not (OPTIONS[n].among or n == "qc")}
        given = fitting(data, wanted)
        work = found.work or Work.begin(len(data.cells), (session.options if opening.again else given))
        if old and is_first and given and old.launch != self._launch:
            work = work.go_to(ALL).using(overlaid(work.go_to(ALL).options, given))
        own: saver.Saver = saver.Saver(
            session.seat.shelf, found.path, header, data, lambda *news: session.dispatch(lambda: self._tell(own, *news))
        )
        self._saver, self._awaited = own, None
        _projects[session.seat.shelf.place(data.fingerprint)] = found.path
        missing = [table for table in (old.choices.annotations if old else ()) if table not in choices.annotations]
        self._edited, self._incomplete = False, bool(missing) and len(choices.annotations) < len(missing)
        session.param.update(
            saving=(saver.SAVED, str(found.path)) if old else ("", ""), notice=self._greeting(found, data, given)
        )
        session.take(opening, data, work, keep_history=False)
        if not old or (old.inputs != header.inputs and not (opening.project or self._incomplete)):
            own.save(found.work or work, False)
        then()
        if self._incomplete:
            session.problem = (
                f"Your work was joined with {missing[0]}, so the settings that need that table were left out. Open the "
                "data with it again to have them back. If you go on without it, the saved work is kept as a copy."
            )
        if unfit := [name for name in wanted if name not in given]:
            session.problem = f"These data have no {wanted[unfit[0]]!r}, so the option {unfit[0]} was left out."
        elif found.problem:
            session.problem = found.problem

    def _greeting(self, found: _Recalled, data: Dataset, options: dict[str, Any]) -> Notice | None:
        session = self._session

        def start_afresh() -> None:
            session.change(Work.begin(len(data.cells), options), set_aside=True)
            session.notice = Notice("What you had done is kept as a copy, under Open data.")

        def carry_over(path: Path) -> None:
            def apply(names: Grouping) -> None:
                session.edit(lambda work: _named(work, names))
                session.notice = Notice(f"{np.count_nonzero(names.codes):,} cells got their names back.")

            stage = Stage("Matching barcodes", lambda: names_by_cell(path, data), (), uuid4(), transient=True)
            self._slot.want((stage,), apply, session.complain)

        if found.header:
            gone = [own for own in found.header.inputs if not (found.path.parent / own).exists()]
            moved = f" Its input has moved from {gone[0]}." if gone else ""
            return Notice(f"Your saved work is back.{moved}", {"Start afresh": start_afresh}, passing=True)
        if outdated := found.outdated:
            return Notice(
                f"{data.name} has changed since you worked on it, so that work was not applied. It is kept in "
                f"{outdated}.",
                {"Carry the names over by barcode": lambda: carry_over(outdated)},
            )
        return None

    def _tell(self, source: saver.Saver, state: str, reason: str) -> None:
        session = self._session
        if source is not self._saver or not (work := session.work):
            if state == saver.FAILED:
                session.notice = Notice(f"Your work on {source.header.name} could not be saved: {reason}.")
            return
        if state == saver.FAILED:
            again = {"Try again": lambda: self.save(session.work or work, True)}
            session.notice = self._alarm = Notice(f"Your work could not be saved: {reason}. Keep this tab open.", again)
        elif state == saver.IN_A_COPY:
            choices = {
                "Load the other tab's": lambda: self.open(replace(session.opened or Opening([]), again=False)),
                "Keep this tab's": lambda: self.save(session.work or work, True, overrule=True),
            }
            text = "Another tab has changed this work. Whichever you do not choose is kept as a copy."
            session.notice = self._alarm = Notice(text, choices)
        elif state == saver.SAVED and session.notice is self._alarm:
            session.notice = None
        session.saving = state, reason


def _named(work: Work, names: Grouping) -> Work:
    for name, rows in list(zip(names.names, names.members(), strict=True))[1:]:
        work = work.name(name, Cells(rows)) if len(rows) else work
    return work
