"""Plays the lessons on a dashboard that nobody sees. That computes what they need, and tests what they claim."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from bokeh.document import Document
from panel.io.state import set_curdoc

from explorer.core import memory
from explorer.core.errors import Refusal
from explorer.engine.jobs import Engine
from explorer.engine.offers import Offer
from explorer.engine.shelf import Shelf
from explorer.state import saver
from explorer.state.scene import Scene
from explorer.state.seat import Seat
from explorer.state.session import Session
from explorer.teaching.lesson import Lesson, Step
from explorer.ui.microscope import Microscope

_MOST_CELLS = 10_000  # for which the slower verdicts, and the markers of each stop, are waited for


class Rehearsal:
    def __init__(self, seat: Seat) -> None:
        self._actions = SimpleQueue[Callable[[], object]]()
        self.session = Session(seat, lambda action, delay=0: self._actions.put(action), {})
        self.parts = Microscope(self.session, [], lambda _: None)
        self.session.appear()

    def show(self, scene: Scene, source: str) -> None:
        session = self.session
        self.parts.staging.show(scene, source)
        while not self._actions.empty() or session.is_busy(with_ahead=self._is_small):
            with suppress(Empty):
                self._actions.get(timeout=0.02)()
        if problem := session.problem:
            raise Refusal(problem if problem.startswith(source) else f"{source}: {problem}")

    @property
    def _is_small(self) -> bool:
        return self.session.data is not None and self.session.data.size <= _MOST_CELLS

    def open(self, key: str, title: str) -> None:
        """The first view of some data, and each stop of its slider."""
        self.show(Scene({"data": key, "panel": "Markers"}), title)
        for stop in self.session.settings.method.stops if self._is_small else ():
            self.show(Scene({"data": key}, {"resolution": stop}), title)

    def play(self, lesson: Lesson, data: str) -> Iterator[str]:
        """What does not hold of its claims and its questions. It begins on `data`, unless it names others."""
        if any(step.setups and not step.setups[0].scene.word("data") for step in lesson.steps):
            self.show(Scene({"data": data}), lesson.file)
        for step in lesson.steps:
            yield from self._play(lesson, step)

    def _play(self, lesson: Lesson, step: Step) -> Iterator[str]:
        for setup in step.setups:
            self.show(setup.scene, lesson.place(setup.line))
            is_solved = setup is (step.solution or step.setups[0])
            for claim in setup.claims + [own.holds for own in step.first] * bool(is_solved and step.solution):
                try:
                    if not claim.value(self.session):
                        yield f"{lesson.place(claim.line)}: {claim.text} is not true here."
                except Refusal as refusal:
                    yield f"{lesson.place(claim.line)}: {claim.text} cannot be seen here. {refusal}"
            try:
                if is_solved and step.answer:
                    step.answer.value(self.session)
                if is_solved and step.choices and not any(own.holds.value(self.session) for own in step.choices):
                    yield f"{lesson.place(step.line)}: None of this step's choices is true."
            except Refusal as refusal:
                yield f"{lesson.place(step.line)}: This step's answer cannot be seen. {refusal}"

    def close(self) -> None:
        self.session.close()
        saver.writer.submit(int).result()


@contextmanager
def rehearsal(engine: Engine, offers: dict[str, Offer]) -> Iterator[Rehearsal]:
    """On a shelf of its own, which goes with it."""
    with tempfile.TemporaryDirectory(dir=memory.scratch_space()) as folder, set_curdoc(Document()):
        own = Rehearsal(Seat(engine, offers, Shelf(Path(folder))))
        try:
            yield own
        finally:
            own.close()
