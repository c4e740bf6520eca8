"""A view in words. Links and lessons both use it: `data=sample resolution=1 select=3 panel=Silhouette`."""

import base64
import binascii
import difflib
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.engine.settings import NONE, OPTIONS, Settings, overlaid
from explorer.engine.sweep import parse_values
from explorer.engine.twin import TWINS
from explorer.state.painting import BY_CLUSTER, colourings
from explorer.state.session import Session
from explorer.state.shown import Partition

WORDS = (
    "data",
    "zoom",
    "merge",
    "hold",
    "select",
    "name",
    "cell",
    "colour",
    "gene",
    "twin",
    "compare",
    "panel",
    "show",
    "sweep",
    "against",
    "find",
)
CELLS = "cells:"
_AND = "|"  # between the values of an option that takes several


@dataclass(frozen=True)
class Scene:
    """What is not said is at its default."""

    words: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> "Scene":
        scene = cls()
        for key, text in pairs:
            key = {"color": "colour", "neighbours": "neighbors"}.get(key := key.lower().replace("-", "_"), key)
            if key in WORDS:
                scene.words[key] = text
            elif key in OPTIONS:
                scene.options[key] = _value(key, text)
            else:
                raise Refusal(f"A view has no word {key!r}.{perhaps(key, [*WORDS, *OPTIONS])}")
        if scene.word("twin") not in ("", *TWINS):
            raise Refusal(f"twin must be one of {', '.join(TWINS)}.")
        Settings.of(**scene.options)
        return scene

    def word(self, key: str) -> str:
        return self.words.get(key, "")

    def shows(self, choices: Iterable[str]) -> list[str]:
        """Those of a panel's choices that it names."""
        wanted = [word.strip().casefold() for word in self.word("show").split(",")]
        return [choice for choice in choices if choice.casefold() in wanted]

    def __or__(self, changes: "Scene") -> "Scene":
        """As if they were made on the screen, where a new method gives up the number of clusters."""
        options = {name: own for name, own in overlaid(self.options, changes.options).items() if own is not None}
        return Scene(self.words | changes.words, options)

    @property
    def pairs(self) -> dict[str, str]:
        return self.words | {name: as_word(value) for name, value in self.options.items()}


def perhaps(typed: str, known: Iterable[str]) -> str:
    known = list(known)
    close = difflib.get_close_matches(typed, known, 1)
    return f" Did you mean {close[0]}?" if close else f" There are: {', '.join(known)}."


def _value(name: str, text: str) -> Any:
    declared = OPTIONS[name]
    if declared.kind is tuple:
        return tuple(filter(None, text.split(_AND)))
    if declared.among or not text:
        return text or (NONE if declared.among else None)
    if len(values := parse_values(name, text)) != 1:
        raise Refusal(f"{name} takes one value, not {text!r}.")
    return values[0]


def as_word(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return _AND.join(value) if isinstance(value, tuple) else "" if value is None else str(value)


def as_text(rows: np.ndarray) -> str:
    return CELLS + base64.urlsafe_b64encode(zlib.compress(np.packbits(np.bincount(rows) > 0).tobytes(), 9)).decode()


def as_rows(text: str, cells: int) -> np.ndarray:
    unpacker = zlib.decompressobj()
    try:
        bits = unpacker.decompress(base64.urlsafe_b64decode(text.removeprefix(CELLS)), cells // 8 + 2)
    except (zlib.error, binascii.Error, ValueError):
        bits = b""
    rows = np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8)))
    if not (unpacker.eof and len(rows) and rows[-1] < cells):
        raise Refusal("The link's cells cannot be read. Was it copied whole?")
    return rows


def merges_of(shown: Partition, groups: Grouping) -> str:
    """The user's merges that lead from these groups to the clusters shown."""
    merges = []
    while together := shown.work.view.merges.get(repr(groups)):
        merges.append("+".join(str(place + 1) for place in together))
        groups = groups.merging(together)
    return ",".join(merges)


def capture(session: Session) -> Scene:
    """What is on the screen. Names and notes are the user's work, and stay out."""
    shown, opened = session.shown, session.opened
    if not (shown and opened and session.is_current):
        raise Refusal("Wait for the clusters, and try again.")
    data, settings = shown.pipeline.data, shown.pipeline.settings
    if any(voter in data.pins for voter in settings.options().get("voters", ())):
        raise Refusal("This consensus rests on your pins, which a link does not carry.")
    words = {"data": session.seat.key_for(opened.paths) or data.fingerprint, "twin": session.twin}
    options = {name: tuple(v) if isinstance(v, list) else v for name, v in settings.terse(data).items()}
    if data.focus.rows is not None:
        words["zoom"], options["sample"] = as_text(data.focus.rows), settings.filter.sample or NONE
    if session.work and (found := session.work.view.found):
        words["merge"] = merges_of(shown, found.unmerged)
    if selection := session.selection:
        places = ",".join(str(place + 1) for place in selection.clusters)
        words["select"] = places or as_text(shown.kept.rows[selection.mask])
    if session.held:
        words["hold"] = as_text(shown.kept.rows[session.held.mask])
    if session.probed is not None:
        words["cell"] = str(session.probed + 1)
    kind, name = session.colour_by
    labels = {choice: label for label, choice in colourings(data).items() if choice != BY_CLUSTER}
    words |= {"gene": name} if kind == "gene" else {"colour": labels.get((kind, name), "")}
    if (a := session.sides[0]) and a.options is None and a.name in data.categories:
        words["compare"] = a.name
    return Scene({key: text for key, text in words.items() if text}, options)
