"""What the panels on the right have in common."""

from typing import Any

from explorer.engine.stage import Stage
from explorer.state.scene import Scene
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.parts import Text, column


class Tab:
    """A panel that works only while it is open, and shows a message in place of what is not defined."""

    follows: tuple[str, ...] = ("at_rest", "dark")
    words: tuple[str, ...] = ()  # that a scene can `show`

    def __init__(self, session: Session) -> None:
        self.session, self.slot = session, session.slot()
        self._open = False
        self._message, self.body = Text("note"), column()
        self.view = column(self._message, self.body, styles={"padding": "6px 12px 8px"})
        if self.follows:
            session.watch(self.refresh, *self.follows)

    def set_open(self, is_open: bool) -> None:
        self._open = self.view.visible = is_open
        self.slot.drop()
        self.read()
        self.refresh()

    def arrange(self, scene: Scene) -> None:
        """Set its own controls as a lesson or a link says."""

    @property
    def arrangement(self) -> dict[str, str]:
        """The words with which `arrange` sets them as they are now."""
        return {}

    def read(self, **figures: Any) -> None:
        """What it shows now, in place of all that it showed."""
        self.session.readings[self] = figures

    def refresh(self) -> None:
        shown = self.session.shown
        if self._open and shown and shown is self.session.at_rest:
            self.update(shown)
        elif shown is None:  # nothing of other data may stay
            self.say("")

    def update(self, shown: Partition) -> None:
        raise NotImplementedError

    def compute(self, stages: tuple[Stage[Any], ...], draw: Any) -> None:
        """Draw the stages' results when they come. Until then the old ones stay, dimmed."""

        def done(*results: Any) -> None:
            self.reveal()
            draw(*results)

        self.read()
        self.slot.want(stages, done, self.say)
        self._dim(self.slot.busy)

    def reveal(self) -> None:
        self._message.text = ""
        self.body.visible = True
        self._dim(False)

    def say(self, message: str) -> None:
        self.slot.drop()
        self.read()
        self._message.text = message
        self.body.visible = False

    def _dim(self, dim: bool) -> None:
        self.body.styles = self.body.styles | {
            "opacity": "0.45" if dim else "1",
            "transition": "opacity 0s " + ("0.25s" if dim else "0s"),
        }
