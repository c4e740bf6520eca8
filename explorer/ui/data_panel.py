"""What was read and what was done to it, in plain words."""

from explorer.state.session import Partition, Session
from explorer.ui.parts import Text
from explorer.ui.tab import Tab


class DataPanel(Tab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._read, self._method = Text("plain"), Text("plain")
        self.body.objects = [
            Text("heading", "The data"),
            self._read,
            Text("heading", "The method", margin=(12, 0, 0, 0)),
            self._method,
        ]

    def update(self, shown: Partition) -> None:
        method = shown.pipeline.settings.method
        self._read.text = "\n".join((*shown.pipeline.data.notes, *shown.kept.notes))
        self._method.text = f"{shown.clusters.title}.\n{method.about}\n{method.citation}."
