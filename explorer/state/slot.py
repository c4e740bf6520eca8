"""A view's one outstanding request to the engine."""

import logging
import threading
from collections.abc import Callable
from typing import Any, Protocol

from explorer.core.errors import Refusal
from explorer.engine.request import Cancelled, Progress, Request
from explorer.engine.stage import Stage
from explorer.state.seat import Seat

_PROGRESS_SECONDS = 0.12
_log = logging.getLogger(__name__)


class Dispatch(Protocol):
    def __call__(self, action: Callable[[], object], delay: float = 0) -> None:
        """Run an action on the tab's own thread. Any thread may call this."""


class Slot:
    """Only the newest request is answered. All callbacks run on the tab's thread."""

    def __init__(self, seat: Seat, dispatch: Dispatch, on_change: Callable[[], None], ahead: bool) -> None:
        """The work of a slot that is `ahead` gives way to all other, and shows no progress."""
        self._seat, self._engine = seat, seat.engine
        self._dispatch, self._on_change, self.ahead = dispatch, on_change, ahead
        self._turn = threading.Lock()
        self._request: Request[Any] | None = None
        self._again: Callable[[], None] | None = None
        self.progress: Progress | None = None

    @property
    def busy(self) -> bool:
        return self._request is not None

    def want(
        self, stages: tuple[Stage[Any], ...], on_result: Callable[..., None], on_problem: Callable[[str], None],
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:  # fmt: skip
        """Call `on_result` with the stages' results: at once if they are in memory."""
        ready = [self._engine.cache.peek(stage) for stage in stages]
        if all(value is not None for value in ready):
            self.drop()
            on_result(*ready)
            return
        latest: Progress | None = None
        told = True

        def hear(news: Progress) -> None:
            """News is told a moment late and in one piece, so quick work never flickers on the screen."""
            nonlocal latest, told
            if latest and latest.stage is news.stage:
                preview = latest.preview if news.preview is None else news.preview
                news = Progress(news.stage, news.fraction or latest.fraction, preview)
            latest = news
            if told:
                told = False
                self._dispatch(tell, _PROGRESS_SECONDS)

        def tell() -> None:
            nonlocal told
            told = True
            if latest and request is self._request:
                self.progress = latest
                if on_progress:
                    on_progress(latest)
                self._on_change()

        def finish() -> None:
            if request is self._request:
                self.drop()
                self._deliver(request, on_result, on_problem)

        together = Stage("Working", lambda *values: values, stages, transient=True)
        request = self._engine.submit(together, None if self.ahead else hear, ahead=self.ahead, turn=self._turn)
        if self._request:  # only now, so that stages which both need carry on
            self._request.cancel()
        self._request, self._again = request, lambda: self.want(stages, on_result, on_problem, on_progress)
        request.future.add_done_callback(lambda _: self._dispatch(finish))

    def drop(self) -> None:
        self._again = None
        self.pause()

    def pause(self) -> None:
        """Cancel the request, but keep it for `resume`."""
        if self._request:
            self._request.cancel()
            self._request = self.progress = None
            self._on_change()

    @property
    def paused(self) -> bool:
        return self._again is not None and not self.busy

    def resume(self) -> None:
        if self._again and not self.busy:
            self._again()

    def _deliver(
        self, request: Request[Any], on_result: Callable[..., None], on_problem: Callable[[str], None]
    ) -> None:
        try:
            values = request.future.result()
        except Cancelled:
            pass
        except Refusal as refusal:
            on_problem(self._seat.conceal(str(refusal)))
        except Exception as error:
            _log.exception("A computation failed")
            cause = type(error).__name__ + ("" if self._seat.is_student else f": {error}")
            on_problem(f"This could not be computed ({cause}). The terminal has the details.")
        else:
            on_result(*values)
