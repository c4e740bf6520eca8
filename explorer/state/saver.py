"""Writes a tab's work to its project file as it happens, off the screen's thread."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from explorer.core.parallel import yield_to_the_screen
from explorer.engine.project_file import Header
from explorer.engine.shelf import Conflict, Shelf
from explorer.engine.work import Work
from explorer.io.dataset import Dataset

SAVING, SAVED, FAILED, IN_A_COPY = "Saving…", "Saved", "Not saved", "Saved as a copy"

_AFTER_THE_MAP = 0.1  # seconds; the screen goes first

writer = ThreadPoolExecutor(1, "saving", yield_to_the_screen)  # Python waits for it before it exits


class Saver:
    def __init__(
        self, shelf: Shelf, path: Path, header: Header, data: Dataset, tell: Callable[[str, str], None]
    ) -> None:
        """`tell` gets the state and its reason, on any thread."""
        self.path, self.header, self._data, self._tell = path, header, data, tell
        self._shelf, self._lock = shelf, threading.Lock()
        self._waiting: tuple[Header, Work] | None = None
        self._on_disk, self._overrule = header.revision, False
        self._copy: Path | None = None
        self._aside: list[tuple[Header, Work]] = []

    def save(self, work: Work, edited: bool, overrule: bool = False) -> None:
        """Results that arrive are no edit. To `overrule` is to set aside what another tab has saved."""
        with self._lock:
            self.header = replace(self.header, revision=uuid4().hex) if edited else self.header
            self._waiting, self._overrule = (self.header, work), self._overrule or overrule
            if edited:
                self._tell(SAVING, "")
        writer.submit(self._write, time.monotonic() + _AFTER_THE_MAP)

    def keep_copy(self, work: Work) -> None:
        """Until the copy is written, a save fails rather than replace the file."""
        self._aside.append((self.header, work))
        writer.submit(self._write_copies)

    def _write_copies(self) -> None:
        while self._aside:
            self._shelf.save_copy(None, *self._aside[0], self._data)
            del self._aside[0]

    def _write(self, due: float) -> None:
        if self._waiting:
            time.sleep(max(due - time.monotonic(), 0))
        with self._lock:
            waiting, overrule, self._waiting, self._overrule = self._waiting, self._overrule, None, False
        if waiting is None:
            return
        header, work = waiting
        is_news, state = header.revision != self._on_disk, (SAVED, str(self.path))
        try:
            self._write_copies()
            try:
                self._shelf.save(self.path, header, work, self._data, None if overrule else self._on_disk)
                self._on_disk, self._copy = header.revision, None
            except Conflict:
                if is_news:
                    self._copy = self._shelf.save_copy(self._copy, header, work, self._data)
                    state = IN_A_COPY, str(self._copy)
        except Exception as error:  # whatever it was, the user must hear of it
            state = FAILED, getattr(error, "strerror", None) or repr(error)
        with self._lock:
            if header.revision and header.revision == self.header.revision:
                self._tell(*state)
