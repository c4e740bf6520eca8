"""The lessons, in a drawer beside the dashboard."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, ClassVar

import param

from explorer.core.errors import Refusal
from explorer.engine.shelf import copy_input
from explorer.state.opening import Upload
from explorer.state.session import Session
from explorer.state.staging import Staging
from explorer.teaching.lesson import BUILT_IN, Lesson, Setup, Step, by_number, read_lesson
from explorer.teaching.marking import mark
from explorer.ui.data.drop_zone import DropZone
from explorer.ui.dispatch import soon
from explorer.ui.parts import STYLE, Part, Text, asset, column
from explorer.ui.side_panel import place_of

WIDTH = 268


def lessons_from(paths: Sequence[Path]) -> list[Lesson]:
    lessons = [read_lesson(path, place_of) for path in paths]
    if len({lesson.key for lesson in lessons}) < len(lessons):
        raise Refusal("Two lessons have the same file name. Rename one.")
    return lessons


@cache
def _built_in() -> list[Lesson]:
    return lessons_from(BUILT_IN)


class Sheet(Part):
    content = param.String("[]", doc="JSON: a list of lessons, or one step.")
    feedback = param.Dict({})
    _esm = asset("lesson.js")
    _stylesheets: ClassVar = [STYLE, asset("lesson.css")]

    def __init__(self, act: Callable[[str, Any], None]) -> None:
        super().__init__(sizing_mode="stretch_both", margin=0, styles={"position": "relative"})
        self._act = act

    def _handle_msg(self, message: list[Any]) -> None:
        soon(lambda: self._act(*message))


class Drawer:
    def __init__(
        self, session: Session, staging: Staging, lessons: list[Lesson] | None, on_move: Callable[[], None]
    ) -> None:
        """Without `lessons`, it has the built-in ones and those that the user drops."""
        self._session, self._staging, self._given, self._on_move = session, staging, lessons, on_move
        self._lessons: dict[str, Lesson] = {}
        self._lesson: Lesson | None = None
        self._number, self._checks = 1, count()
        styles = {"border-right": "1px solid var(--mui-palette-divider)", "flex": "0 0 auto"}
        self.view = column(sizing_mode="stretch_height", width=WIDTH, visible=False, styles=styles)

    @property
    def place(self) -> dict[str, str]:
        """For an address."""
        return {"lesson": self._lesson.key, "step": str(self._number)} if self._lesson and self.view.visible else {}

    def toggle(self) -> None:
        if not self.view.objects:
            self._build()
        self.view.visible = not self.view.visible
        self._draw()

    def go_to(self, key: str, step: str = "1") -> None:
        if not self.view.visible:
            self.toggle()
        self._lesson = self._lessons.get(key) or self._lessons.get(by_number(key, self._lessons) or "")
        last = len(self._lesson.steps) if self._lesson else 1
        self._number = min(max(int(step[:9]), 1), last) if step.isdecimal() else 1
        self._draw()
        if key and self._lesson is None:
            self._problem.text = f"There is no lesson {key[:60]} here."

    def _build(self) -> None:
        self._sheet, self._problem = Sheet(self._act), Text("problem")
        self._own = column(sizing_mode="stretch_width", styles={"padding": "0 12px 8px"})
        self.view.objects = [self._sheet, self._problem, self._own]
        self._lessons = {lesson.key: lesson for lesson in self._given or _built_in()}
        if self._given is None:
            self._own.append(DropZone(self._session, "Drop a lesson of your own (.txt)", self._take))
            for path in sorted(self._folder.glob("[!.]*")):
                with suppress(Refusal):
                    self._add(path)

    @property
    def _folder(self) -> Path:
        return self._session.seat.shelf.folder / "lessons"

    def _add(self, path: Path) -> Lesson:
        try:
            (lesson,) = lessons_from([path])
        except Refusal as refusal:
            self._problem.text = str(refusal)
            raise
        self._lessons[lesson.key] = lesson
        return lesson

    def _take(self, upload: Upload) -> None:
        """A copy is kept, so that it is there next time. It replaces the copy of the same name."""
        with suppress(Refusal):
            for path in upload.paths:
                lesson = self._add(path)
                copy_input(path, self._folder / path.name)
                self.go_to(lesson.key)

    def _act(self, what: str, value: Any) -> None:
        lesson = self._lesson
        if what == "lesson":
            self._problem.text = ""
            self.go_to(str(value))
        elif lesson and what == "step":
            self.go_to(lesson.key, str(value))
        elif lesson:
            step = lesson.steps[self._number - 1]
            if what == "check":
                right, text = mark(step, self._session, str(value)[:200])
                self._sheet.feedback = {"right": right, "text": text, "check": next(self._checks)}
            elif setup := (step.solution if what == "solution" else next(iter(step.setups), None)):
                self._set_up(lesson, setup)

    def _set_up(self, lesson: Lesson, setup: Setup) -> None:
        self._sheet.feedback = {}
        self._staging.show(setup.scene, lesson.place(setup.line))

    def _draw(self) -> None:
        content: Any = [{"key": key, "title": lesson.title} for key, lesson in self._lessons.items()]
        if lesson := self._lesson:
            following = [*self._lessons, ""][list(self._lessons).index(lesson.key) + 1]
            content = {"lesson": lesson.title, "number": self._number, "steps": len(lesson.steps), "next": following}
            content |= _content(lesson.steps[self._number - 1])
            self._problem.text = ""
        self._sheet.param.update(content=json.dumps(content), feedback={})
        self._own.visible = lesson is None
        self._on_move()


def _content(step: Step) -> dict[str, Any]:
    return {key: step.texts.get(key, "") for key in ("try", "ask", "reveal")} | {
        "title": step.title,
        "text": step.text,
        "view": bool(step.setups),
        "solution": step.solution is not None,
        "typed": step.answer is not None,
        "choices": [choice.words for choice in step.choices],
    }
