"""What the pages of the preparation have in common."""

from typing import Any

from explorer.state.painting import BY_CLUSTER
from explorer.state.session import Session
from explorer.ui.form import Form
from explorer.ui.parts import Button, Legend, Text, row
from explorer.ui.tab import Tab

KEPT, DROPPED = "#3f8fc5", "#d55e00"


class Page(Tab):
    """Controls, which stay when the step fails; then a finding, how to read the picture, and the picture."""

    controls: tuple[tuple[str, ...], ...]  # the options in each row
    colouring = BY_CLUSTER  # what `paint_button` shows

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.view[:0] = [row(*Form(session, names).views, styles={"gap": "16px"}) for names in self.controls]
        self.heading, self.hint, self.legend = Text("heading", margin=(6, 0, 0, 0)), Text("hint"), Legend(height=20)

    def lay_out(self, *pictures: Any, beside_legend: tuple[Any, ...] = ()) -> None:
        self.body.objects = [self.heading, self.hint, *pictures, row(self.legend, *beside_legend)]

    def paint_button(self) -> Any:
        def paint() -> None:
            self.session.colour_by = BY_CLUSTER if self.session.colour_by == self.colouring else self.colouring

        return Button("Show on the map", "Colour the map by this, or by cluster again.", paint)
