"""A script on the Python API that does a project's work again."""

import textwrap
from dataclasses import asdict
from typing import Any

import numpy as np

from explorer.core.errors import Refusal
from explorer.engine.export.gathered import Gathered
from explorer.engine.pins import Pin
from explorer.engine.project_file import Header
from explorer.engine.settings import fitting
from explorer.engine.stage import versions
from explorer.engine.work import ALL, OF_ALL_VIEWS, Options
from explorer.io.choices import Choices
from explorer.resources import SAMPLE

_HEAD = '''"""Does the analysis again: python replay.py OUT

It was made with {versions}.
Other versions may find other clusters; the project file beside this script holds the ones that were found.
"""

import sys
from pathlib import Path

import explorer

HERE = Path(__file__).parent
'''


def script(gathered: Gathered, header: Header, details: bool) -> str:
    """Every text is written by repr, so that it stays text."""
    work, data = gathered.work, gathered.whole.data
    constants: list[str] = []
    lines: list[str] = []
    sources: dict[str, str] = {}
    at, options, pinned = ALL, dict[str, Options | None]({ALL: {}}), set[str]()

    def constant(rows: np.ndarray) -> str:
        parts = textwrap.wrap(as_ranges(rows), 110, break_on_hyphens=False)
        constants.append(f"CELLS_{len(constants) + 1} = (\n" + "".join(f"    {part + ' '!r}\n" for part in parts) + ")")
        return f"CELLS_{len(constants)}"

    def pin(own: Pin) -> None:
        groups = own.coloured.groups
        members = zip(groups.names[: groups.count], groups.members(), strict=False)
        lines.append(
            f"project.pin({own.name!r}, {{{', '.join(f'{n!r}: {constant(own.rows[m])}' for n, m in members)}}})"
        )

    def arrive(view: str, wanted: Options | None = None) -> None:
        nonlocal at
        if view != at:
            lines.append(f"project.go_to({(at := view)!r})")
        if wanted is not None and wanted != options.get(view):
            for own in work.pins:
                if own.name in wanted.get("voters", ()) and own.name not in pinned:
                    pinned.add(own.name)
                    pin(own)
            if any(own and OF_ALL_VIEWS & own.keys() for own in (wanted, *options.values())):
                options.clear()  # the cell filter is shared, so what other views were told may no longer hold
            options[view] = wanted
            lines.append(f"project.use({_keywords(wanted)})")

    for act in work.acts:
        cells, arguments = act.cells, [] if act.text is None else [repr(act.text)]
        how = {key: own for key, own in cells.how.items() if key != "source"} if cells else {}
        given = cells.options if cells and cells.options else {}
        # Settings that name a pin or an annotation which is gone cannot be made again.
        if fitting(data, given) != given:
            how = {}
        if act.verb == "merge" and not how:
            continue
        arrive(act.view, given if how else None)
        if cells:
            arguments.append(_keywords(how) if how else f"rows={constant(cells.rows)}")
            arguments += (
                [f"source={sources.setdefault(cells.how['source'], f'SOURCE_{len(sources) + 1}')}"]
                if "source" in cells.how
                else []
            )
        lines.append(f"project.{act.verb}({', '.join(arguments)})")
        if act.verb == "zoom":
            options[at := act.text or ""] = None
        elif act.verb == "remove_zoom":
            at = ""
    for name in sorted(work.views, key=lambda name: name != at):
        arrive(name, gathered.pipelines[name].settings.terse(gathered.pipelines[name].data))
    usual = asdict(Choices())
    choices = {name: value for name, value in asdict(header.choices).items() if value != usual[name]}
    opening = [_paths(header.inputs)] * (header.inputs != (str(SAMPLE),))
    opening += [f"annotations={_paths(tables)}"] if (tables := choices.pop("annotations", None)) else []
    opening += [_keywords(choices)] * bool(choices)
    made_with = ", ".join(f"{name} {versions()[name]}" for name in ("cluster-microscope", "numpy", "scipy", "numba"))
    rows = ["# Cells that were picked one by one, as their places in the input, counted from 0.", *constants, ""]
    return "\n".join([
        _HEAD.format(versions=made_with), *(rows if constants else ()),
        *(f"{name} = {source!r}" for source, name in sources.items()),
        f"project = explorer.Project({', '.join(opening)})", *lines,
        f"project.export(sys.argv[1]{', details=True' * details})", "",
    ])  # fmt: skip


def _keywords(given: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in given.items() if name.isidentifier())


def _paths(paths: tuple[str, ...]) -> str:
    return f"[{', '.join(f'HERE / {path!r}' if path.startswith('input/') else repr(path) for path in paths)}]"


def as_ranges(rows: np.ndarray) -> str:
    runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
    return " ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs if len(run))


def from_ranges(text: str, cells: int) -> np.ndarray:
    chosen = np.zeros(cells, bool)
    for word in text.split():
        first, _, last = word.partition("-")
        if not (first.isdecimal() and (last or first).isdecimal() and int(first) <= int(last or first) < cells):
            raise Refusal(f"{word!r} is no row, or range of rows, from 0 to {cells - 1}.")
        chosen[int(first) : int(last or first) + 1] = True
    return np.flatnonzero(chosen)
