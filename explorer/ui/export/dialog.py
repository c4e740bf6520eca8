"""The Export dialog. It lies over the page, so that the plots beneath it stay as they are."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import panel as pn
import panel_material_ui as mui
import platformdirs

from explorer.core.errors import Refusal
from explorer.core.theme import theme
from explorer.engine.export.bundle import export
from explorer.engine.report import Run
from explorer.engine.stage import Stage
from explorer.io.export_folder import unused
from explorer.io.figures import FORMATS, draw_map, render
from explorer.io.results import file_name
from explorer.state.downloads import DOWNLOAD, hand_over
from explorer.state.session import Session
from explorer.ui import widgets
from explorer.ui.export.redraw import Copy
from explorer.ui.map_panel import MapPanel
from explorer.ui.parts import Button, Legend, Links, Text, column, row

_BUNDLE = (
    "cells.csv with the snippets that join it to your object, annotated.h5ad, markers, pseudobulk counts, figure.pdf, "
    "methods.md, replay.py, report.html and the project file. They replace an earlier export in this folder."
)
_ZIP = "A zip of cells.csv, annotated.h5ad, markers, pseudobulk counts, figure.pdf, methods.md and report.html."


class ExportDialog:
    def __init__(self, session: Session, maps: MapPanel, side: Any) -> None:
        self._session, self._maps, self._side, self._slot = session, maps, side, session.slot()
        self.view = column(sizing_mode="fixed", width=0, height=0)
        self._drawings: dict[str, Callable[[Any], None]] = {}
        self._fingerprint, session.readings[self] = "", {}

    def _build(self) -> None:
        self._folder = widgets.text_input("Folder", "A folder on this computer; it is made if need be.", lambda _: None)
        is_student = self._session.seat.is_student
        self._plot = widgets.select(
            "Plot", "Any plot on the screen; open a tab first for its plots.", {"Map": "Map"}, lambda _: None
        )
        self._form = widgets.switch("Format", [form.upper() for form in FORMATS], lambda _: None)
        self._sizes = [
            widgets.text_input(f"{side} (mm)", "", lambda _: None, value="120") for side in ("Width", "Height")
        ]
        self._done, self._failed = Links("note"), Text("problem")
        write_plot = Button("Write plot", "Write it at this size.", self._write_plot, look="low contained")
        write_all = Button("Write all", "Write these files.", self._write_all, look="low contained")
        body = column(
            *[self._folder.view] * (not is_student),
            Text("heading", "Everything", margin=(10, 0, 0, 0)),
            row(Text("hint", _ZIP if is_student else _BUNDLE), write_all),
            Text("heading", "One plot", margin=(10, 0, 0, 0)),
            self._plot.view,
            row(*(own.view for own in self._sizes), self._form.view, write_plot),
            self._done, self._failed, sizing_mode="fixed", width=520, height=320,
        )  # fmt: skip
        self._dialog = mui.Dialog(body, title="Export", title_variant="h6", show_close_button=True, close_on_click=True)
        self.view.append(self._dialog)

    def show(self) -> None:
        if (data := self._session.data) is None:
            return
        if not self.view.objects:
            self._build()
        if data.fingerprint != self._fingerprint:
            self._fingerprint, base = data.fingerprint, platformdirs.user_documents_path() / file_name(data.name)
            self._folder.set(str(unused(base.with_name(f"{base.name}-export"))))
        self._drawings = dict(self._plots())
        self._plot.set(
            self._plot.value if self._plot.value in self._drawings else "Map", options=list(self._drawings) or ["Map"]
        )
        self._tell([])
        self._dialog.open = True

    def _plots(self) -> Iterator[tuple[str, Callable[[Any], None]]]:
        colours = theme(self._session.dark)
        for title, view in self._maps.maps.items():
            yield title, lambda page, v=view.drawn, t=view.caption.text: draw_map(page.subplots(), v, t, colours)  # type: ignore[misc]
        parts = list(_visible(self._side))
        legend = next((part for part in parts if isinstance(part, Legend)), None)
        for plot in (part.object for part in parts if isinstance(part, pn.pane.Bokeh)):
            yield plot.name[0].upper() + plot.name[1:].replace("_", " "), Copy.of(plot, legend).draw

    def _write_all(self) -> None:
        session = self._session
        if (data := session.data) and (work := session.work) and (opened := session.opened):

            def write(folder: Path) -> Path:
                export(
                    Run(session.engine, asdict(opened.choices), None),
                    opened.inputs,
                    data,
                    work,
                    folder,
                    False,
                    session.keeper.path,
                )
                session.readings[self]["exported"] = work.names
                return folder

            self._run(write)

    def _write_plot(self) -> None:
        title, form, colours = self._plot.value, self._form.value.lower(), theme(self._session.dark)
        width, height = (widgets.as_number(own.value) for own in self._sizes)

        def write(folder: Path) -> Path:
            if title not in self._drawings:
                raise Refusal("The map has not been drawn yet.")
            content = render(self._drawings[title], width, height, form, colours)
            folder.mkdir(parents=True, exist_ok=True)
            path = unused(folder / f"{file_name(title)}.{form}")
            path.write_bytes(content)
            return path

        self._run(write)

    def _run(self, write: Callable[[Path], Path]) -> None:
        """`write` gets a folder, and gives it back or the one file that it wrote."""
        typed, seat = self._folder.value.strip().strip("\"'"), self._session.seat

        def attempt() -> Any:
            try:
                if seat.is_student:
                    name = hand_over(seat, write)
                    return {"text": f"Download {name}", "download": DOWNLOAD + quote(name)}
                if not typed:
                    raise Refusal("Type the folder to write into.")
                return f"Written to {write(Path(typed).expanduser().absolute())}"
            except OSError as error:
                place = "" if seat.is_student else f" to {typed}"
                raise Refusal(f"Nothing was written{place}: {error.strerror or error}.") from error

        if not self._slot.busy:
            self._tell(["Writing…"])
            stage = Stage("Exporting", attempt, (), uuid4(), transient=True)
            self._slot.want((stage,), lambda done: self._tell([done]), lambda problem: self._tell([], problem))

    def _tell(self, done: list[Any], failed: str = "") -> None:
        self._done.show(done)
        self._failed.text = failed
        if failed and not self._dialog.open:
            self._session.complain(failed)


def _visible(view: Any) -> Iterator[Any]:
    if view.visible:
        yield view
        for part in view.objects if isinstance(view, pn.layout.ListLike) else ():
            yield from _visible(part)
