"""Undo and redo."""

import time
from collections import deque

from explorer.engine.work import Work

_MOST = 200
_ONE_GESTURE = 0.7  # seconds


class History:
    def __init__(self) -> None:
        self.past: deque[Work] = deque(maxlen=_MOST)
        self.future: deque[Work] = deque()
        self._gesture: object = None
        self._when = 0.0

    def leave(self, work: Work, gesture: object = None) -> None:
        """Changes that follow closely with the same `gesture`, such as one drag of a slider, are undone together."""
        if gesture is None or gesture != self._gesture or time.monotonic() - self._when > _ONE_GESTURE:
            self.past.append(work)
        self.future.clear()
        self._gesture, self._when = gesture, time.monotonic()

    def travel(self, work: Work, back: bool) -> Work | None:
        source, target = (self.past, self.future) if back else (self.future, self.past)
        if not source:
            return None
        self._gesture = None
        target.append(work)
        return source.pop()
