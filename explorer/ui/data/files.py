"""Opening data, what was read, and the choices that can be overruled."""

from functools import partial
from typing import Any

from explorer.core.errors import Refusal
from explorer.io.choices import Choices
from explorer.state.opening import Opening, Upload
from explorer.state.session import Session
from explorer.ui import widgets
from explorer.ui.data.drop_zone import DropZone
from explorer.ui.data.recent import RecentWork
from explorer.ui.form import Control, Form
from explorer.ui.parts import Button, Text, row
from explorer.ui.tab import Tab

_FORMATS = (
    "10x folders and .h5, .h5ad, .loom, .zarr, Seurat or SCE .rds, tables, archives, projects. Several become samples."
)


class Files(Tab):
    follows = ("data", "tried")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        menu = {"Choose…": ""} | {offer.title: key for key, offer in session.seat.offers.items()}
        tip = "The sample, and simulated data whose truth is known."
        self._offered = widgets.select("Data at hand", tip, menu, self._open_offer)
        self._notes, self._controls = Text("notes"), dict[str, Control]()
        self._unjoin = Button("Remove", "Take the added tables away.", lambda: self._reopen(annotations=()))
        # What a student may not use is never built: a hidden control would still obey the browser.
        opening, overruling, joining = ([], [], []) if session.seat.is_student else self._for_own_files()
        self.body.objects = [
            *opening,
            self._offered.view,
            RecentWork(session).view,
            _heading("What was read"),
            self._notes,
            *overruling,
            _heading("Annotations"),
            row(*joining, self._unjoin),
            DropZone(session, "Drop a table of the cells or of the samples", lambda own: self._join(own.paths, own)),
            *Form(session, ["sample"]).views,
        ]
        self.body.styles = self.body.styles | {"overflow": "hidden auto", "scrollbar-width": "thin"}

    def _for_own_files(self) -> tuple[list[Any], list[Any], list[Any]]:
        """The controls that open a path, that overrule how it is read, and that join a table's path."""
        declared = Choices.settings()
        self._controls = {
            name: Control(setting, partial(self._overrule, name))
            for name, setting in declared.items()
            if name not in ("min_counts", "annotations")
        }
        least, views = declared["min_counts"], {name: control.view for name, control in self._controls.items()}
        self._least = widgets.text_input(
            least.label, least.help, lambda text: self._overrule("min_counts", widgets.as_number(text))
        )
        self._failed = Text("note")
        self._back = Button(
            "Back", "Return to the choices for the data that is open.", self.session.keeper.forget_tried
        )
        tip = "A file or folder on this computer; divide several by semicolons."
        opening = [
            row(*widgets.path_box("Path", tip, "Open", self._open_paths)),
            DropZone(self.session, "Drop files or folders here, or click to choose (up to 2 GB)", self._open_upload),
            Text("hint", _FORMATS),
        ]
        overruling = [
            _heading("Overrule"),
            row(self._failed, self._back),
            row(views["matrix"], views["values"]),
            row(views["cells_in"], views["gene_names"]),
            row(views["features"], self._least.view),
            views["shared_genes"],
            views["fill_missing"],
        ]
        return (
            opening,
            overruling,
            [*widgets.path_box("Table's path", declared["annotations"].help, "Join", self._join)],
        )

    def _open_offer(self, key: str) -> None:
        if key:
            self.session.keeper.open(Opening(self.session.seat.offers[key].paths))

    def _open_paths(self, paths: list[Any]) -> None:
        self.session.keeper.open(Opening(paths))

    def _open_upload(self, upload: Upload) -> None:
        self.session.keeper.open(Opening(upload.paths, uploads=(upload,)))

    def _join(self, paths: list[Any], *uploads: Upload) -> None:
        if opened := self.session.opened:
            self._reopen(*uploads, annotations=(*opened.choices.annotations, *paths))

    def _reopen(self, *uploads: Upload, **choices: Any) -> None:
        if opened := self.session.opened:
            self.session.keeper.open(opened.choosing(*uploads, **choices))

    def _overrule(self, name: str, value: Any) -> None:
        """For the last input that was tried, since a choice may be what lets it be read."""
        try:
            if tried := self.session.tried:
                self.session.keeper.open(tried.choosing(**{name: None if value == "" else value}))
        except Refusal as refusal:
            self.session.complain(str(refusal))

    def refresh(self) -> None:
        data, opened, tried = self.session.data, self.session.opened, self.session.tried
        seat = self.session.seat
        self._notes.text = seat.conceal("\n".join(f"• {note}" for note in data.notes)) if data else "Nothing is open."
        self._offered.set((opened and seat.key_for(opened.paths)) or "")
        self._unjoin.visible = bool(opened and opened.choices.annotations)
        if seat.is_student:
            return
        other = tried is not None and (opened is None or tried.inputs != opened.inputs)
        self._failed.text = f"These choices are for {tried.title}, which is not open." if tried and other else ""
        self._back.visible = other and opened is not None
        choices = tried.choices if tried else Choices()
        for name, control in self._controls.items():
            control.show(getattr(choices, name), None if other else data)
        self._least.set("" if choices.min_counts is None else str(choices.min_counts))


def _heading(text: str) -> Text:
    return Text("heading", text, margin=(8, 0, 0, 0))
