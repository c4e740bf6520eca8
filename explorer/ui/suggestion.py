"""The suggested resolution and the stable stops, marked on the slider."""

from dataclasses import replace

from explorer.core.cluster.survey import STOPS, Survey
from explorer.state.session import Session
from explorer.ui import widgets
from explorer.ui.parts import Button, Text, row


class Suggestion:
    def __init__(self, session: Session, dial: widgets.Dial) -> None:
        self._session, self._dial, self._slot = session, dial, session.slot()
        self._hint = Text("hint")
        self._back = Button(
            "Use it", "Go back to the suggested resolution.", lambda: session.update(resolution=None), look="text"
        )
        self.view = row(self._hint, self._back, visible=False, min_height=40, margin=(-4, 0, 0, 0))
        session.watch(self._refresh, "at_rest")

    def _refresh(self) -> None:
        shown = self._session.at_rest
        if not (shown and "resolution" in shown.pipeline.settings.method.settings()):
            self.view.visible = False
            self._dial.mark(None, ())
            self._slot.drop()
            return
        method = shown.pipeline.settings.method

        def draw(survey: Survey) -> None:
            suggested = replace(method, resolution=None, clusters=None).following(survey).resolution  # type: ignore[call-arg, attr-defined]
            stable = survey.stable if method.stops == STOPS else ()
            self._dial.mark(suggested, stable)
            self._hint.text = f"{suggested:g} is suggested, as a start." + " Green stops hardly change." * bool(stable)
            self._back.visible = shown.pipeline.settings.options().get("resolution") != suggested
            self.view.visible = True

        self._slot.want((shown.pipeline.survey,), draw, self._session.complain)
