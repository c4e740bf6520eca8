"""One workshop: its secrets, and a seat for each student."""

import json
import secrets
import time
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from weakref import WeakValueDictionary

import xxhash

from explorer.core import memory
from explorer.engine.jobs import Engine
from explorer.engine.offers import Offer
from explorer.engine.shelf import Shelf
from explorer.state.seat import Allowance, Seat

JOIN = "/join/"
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that look alike, since the link is typed from a screen
_LASTS = 12 * 3600  # seconds


class Room:
    def __init__(self, engine: Engine, offers: dict[str, Offer], fresh: bool = False) -> None:
        """Unless it is to be `fresh`, one that began a few hours ago goes on: a restart then loses no work."""
        self._engine, self.offers = engine, offers
        self._seats = WeakValueDictionary[str, Seat]()
        self._allowances = defaultdict[str, Allowance](Allowance)
        rooms = memory.work_folder().absolute() / "workshops"
        latest = None if fresh else max(rooms.glob("*/keys.json"), default=None)
        self.is_resumed = False
        with suppress(OSError, ValueError):
            if latest and time.time() - latest.stat().st_mtime < _LASTS:
                self.folder, (self.secret, self.signing_key) = latest.parent, json.loads(latest.read_bytes())
                self.is_resumed = True
        if not self.is_resumed:
            self._begin(rooms)

    def _begin(self, rooms: Path) -> None:
        self.secret = "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(3))
        self.signing_key = secrets.token_hex(32)
        self.folder = rooms / datetime.now(UTC).strftime("%Y-%m-%d %H.%M.%S.%f")
        self.folder.mkdir(parents=True, mode=0o700)
        (self.folder / "keys.json").write_text(json.dumps([self.secret, self.signing_key]))

    def admits(self, given: str) -> bool:
        return secrets.compare_digest(given.strip().lower().encode(), self.secret.encode())

    def seat(self, student: str) -> Seat:
        """It lasts while one of the student's tabs is open."""
        if (seat := self._seats.get(student)) is None:
            shelf = Shelf(self.folder / xxhash.xxh3_128_hexdigest(student.encode()))
            engine, allowance = self._engine.lent_to(student), self._allowances[student]
            seat = self._seats[student] = Seat(engine, self.offers, shelf, allowance, JOIN + self.secret)
        return seat
