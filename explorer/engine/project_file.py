"""The project file: a zip of project.json and the .npy arrays that it names. Nothing is unpickled.

Every released version of the format must stay readable: add a migration, and a file of the new version to the tests.
"""

import io
import json
import os
import platform
import zipfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import xxhash
from cachetools import LRUCache, cached

from explorer.core.colours import Coloured
from explorer.core.embed.layout import Positions
from explorer.core.errors import Refusal
from explorer.core.findings import Findings, Genes, Heatmap
from explorer.core.grouping import Grouping
from explorer.core.naming.gene_lists import GeneList
from explorer.core.preprocess.qc import KeptCells
from explorer.engine.pins import Pin
from explorer.engine.settings import fitting
from explorer.engine.stage import Stage, code_digest, digest, versions
from explorer.engine.work import Act, Cells, Found, Options, View, Work
from explorer.io.choices import Choices
from explorer.io.dataset import Dataset
from explorer.io.failures import blamed_on
from explorer.io.limits import check_memory
from explorer.resources import SAMPLE

VERSION, SUFFIX = 1, ".microscope"
_THE_SAMPLE = "<sample>"  # among the inputs, since its place changes with the installation
_INDEX, _CELLS = "project.json", "cells.json"


@dataclass(frozen=True)
class Header:
    """What a project is of, and which state of it this is."""

    name: str
    fingerprint: str
    inputs: tuple[str, ...]  # none for data that came from memory
    choices: Choices
    launch: Options  # the command line's
    revision: str = ""  # changes with each of the user's edits, and is empty before the first


def write(path: Path, header: Header, work: Work, data: Dataset) -> None:
    """The file is replaced whole or not at all."""
    arrays: list[np.ndarray] = []

    def encode(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays.append(value)
        return {"npy": len(arrays) - 1}

    header = replace(header, inputs=tuple(_THE_SAMPLE if Path(own) == SAMPLE else own for own in header.inputs))
    index = {"format": VERSION, "versions": versions(), "header": asdict(header), "work": _stored(work)}
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(_INDEX, json.dumps(index, default=encode), zipfile.ZIP_DEFLATED, 1)
                archive.writestr(_CELLS, _cells_text(data))  # deflating would take longer than all else
                for number, array in enumerate(arrays):
                    with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                        np.save(member, array, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_header(path: Path) -> Header:
    return _read(path, lambda index, _: _header(index), with_arrays=False)


def read_work(path: Path, data: Dataset, choices: Choices) -> tuple[Header, Work]:
    """The saved labels and coordinates stand in for computed ones until a setting that they depend on changes."""

    def build(index: dict[str, Any], _: zipfile.ZipFile) -> tuple[Header, Work]:
        header, work = _header(index), _work(index["work"])
        if header.fingerprint != data.fingerprint:
            raise Refusal("Its input has changed since it was saved. The dashboard can carry its names over.")
        read_alike = replace(header.choices, annotations=()) == replace(choices, annotations=())
        for name, stored in index["work"]["views"].items():
            view = work.go_to(name)
            usable = fitting(view.dataset(data), view.options)
            if stored["found"] and read_alike and usable == view.options:
                view = _with_results(view, data, stored["found"])
            work = view.using(usable).go_to(work.at)
        return header, work

    return _read(path, build)


def names_by_cell(path: Path, data: Dataset) -> Grouping:
    """The names in a project on other data, for the cells here that have the same barcode and sample."""

    def build(index: dict[str, Any], archive: zipfile.ZipFile) -> Grouping:
        names, codes = _grouping(index["work"]["names"]), dict[str, int]()
        for key, code in zip(json.loads(archive.read(_CELLS)), names.codes.tolist(), strict=True):
            codes[key] = code if codes.get(key, code) == code else 0
        return Grouping(np.array([codes.get(key, 0) for key in _cell_keys(data)], np.int32), names.names)

    return _read(path, build)


@cached(
    LRUCache(2), key=lambda data: (data.fingerprint, data.sample and repr(data.categories[data.sample])), lock=Lock()
)
def _cells_text(data: Dataset) -> bytes:
    """Made anew for each save, it would hold up the screen."""
    return json.dumps(_cell_keys(data)).encode()


def _cell_keys(data: Dataset) -> list[str]:
    return (data.categories[data.sample].labels + "\t" + data.cells if data.sample else data.cells).tolist()


def _read(path: Path, build: Callable[[dict[str, Any], zipfile.ZipFile], Any], with_arrays: bool = True) -> Any:
    with blamed_on(path), zipfile.ZipFile(path) as archive:
        check_memory(sum(member.file_size for member in archive.infolist()))

        def decode(stored: dict[str, Any]) -> Any:
            if with_arrays and list(stored) == ["npy"] and isinstance(stored["npy"], int):
                return np.load(io.BytesIO(archive.read(f"{stored['npy']}.npy")), allow_pickle=False)
            return stored

        index = json.loads(archive.read(_INDEX), object_hook=decode)
        if index["format"] > VERSION:
            raise Refusal("It was saved by a newer Cluster Microscope. Install that to open it.")
        return build(index, archive)


def _maker() -> str:
    """Equal where the same settings must give the same results."""
    return xxhash.xxh3_64_hexdigest(f"{code_digest()} {platform.node()}".encode())


# Writing


def _stored(work: Work) -> dict[str, Any]:
    return {
        "names": _of_grouping(work.names),
        "views": {name: _of_view(work.go_to(name)) for name in work.views},
        "at": work.at,
        "notes": work.notes,
        "drops": work.drops,
        "pins": [[pin.name, _of_coloured(pin.coloured), pin.rows, pin.options] for pin in work.pins],
        "lists": {kind: [[g.name, g.genes, g.absent] for g in lists] for kind, lists in work.lists.items()},
        "acts": [[a.verb, a.text, a.view, a.cells and [a.cells.rows, a.cells.how, a.cells.options]] for a in work.acts],
    }


def _of_view(work: Work) -> dict[str, Any]:
    view, found = work.view, work.view.found
    stored = {"parent": view.parent, "rows": view.rows, "merges": view.merges, "options": work.options, "found": None}
    if found is None or found.asked != work.asked:
        return stored
    from_file = any(stage.label == _SAVED_CELLS for stage in view.saved.values())
    results = {
        "maker": "" if from_file else _maker(),
        "kept": [found.kept.rows, found.kept.notes, found.kept.limits],
        "unmerged": _of_grouping(found.unmerged),
        "findings": found.unmerged.findings and asdict(found.unmerged.findings),
        "clusters": _of_coloured(found.clusters),
        "xy": found.xy,
    }
    return stored | {"options": found.used, "found": results}


def _of_grouping(groups: Grouping) -> list[Any]:
    return [groups.codes, groups.names, groups.notes]


def _of_coloured(coloured: Coloured) -> list[Any]:
    return [coloured.title, _of_grouping(coloured.groups), coloured.slots]


# Reading

_SAVED_CELLS = "Reading the saved cells"


def _header(index: dict[str, Any]) -> Header:
    stored = index["header"]
    inputs = tuple(str(SAMPLE) if own == _THE_SAMPLE else own for own in stored["inputs"])
    return Header(**stored | {"inputs": inputs, "choices": Choices(**stored["choices"])})


def _work(stored: dict[str, Any]) -> Work:
    names = _grouping(stored["names"])
    views = {
        name: View(own["parent"], own["rows"], {}, {key: tuple(merged) for key, merged in own["merges"].items()})
        for name, own in stored["views"].items()
    }
    work = Work(
        len(names.codes), names, views, stored["at"], tuple(map(tuple, stored["notes"])), stored["drops"],
        tuple(Pin(name, _coloured(coloured), rows, options) for name, coloured, rows, options in stored["pins"]),
        {
            kind: tuple(GeneList(name, tuple(genes), tuple(absent)) for name, genes, absent in lists)
            for kind, lists in stored["lists"].items()
        },
        tuple(Act(verb, text, view, cells and Cells(*cells)) for verb, text, view, cells in stored["acts"]),
    )  # fmt: skip
    for name, own in reversed(stored["views"].items()):  # the whole comes last, and has the say on the cell filter
        work = work.go_to(name).using(own["options"])
    return work.go_to(stored["at"])


def _grouping(stored: list[Any]) -> Grouping:
    return Grouping(stored[0], tuple(stored[1]), tuple(stored[2]))


def _coloured(stored: list[Any]) -> Coloured:
    return Coloured(stored[0], _grouping(stored[1]), stored[2])


def _with_results(work: Work, data: Dataset, stored: dict[str, Any]) -> Work:
    rows, notes, limits = stored["kept"]
    kept, unmerged, xy = KeptCells(rows, tuple(notes), limits), _grouping(stored["unmerged"]), stored["xy"]
    if own_findings := stored["findings"]:
        heatmap, lists = own_findings["heatmap"], tuple(Genes(**own) for own in own_findings["lists"])
        findings = Findings(**own_findings | {"heatmap": heatmap and Heatmap(**heatmap), "lists": lists})
        unmerged = unmerged.with_findings(findings)
    # The same code keeps the same cells, and then all that is cached below them still serves.
    if stored["maker"] != _maker():
        own = Stage(_SAVED_CELLS, lambda: kept, (), (data.digest, digest(rows), notes))
        work = work.with_view(saved={work.pipeline(data).kept.key: own})
    pipeline = work.pipeline(data)

    def standing_in(value: Any, content: object) -> Stage[Any]:
        def check(now: KeptCells) -> Any:
            if not np.array_equal(now.rows, rows):
                raise Refusal("The saved results are of other cells than are kept now. Change a setting to go on.")
            return value

        return Stage("Reading the saved results", check, (pipeline.kept,), (content, digest(rows)))

    saved = {pipeline.unmerged.key: standing_in(unmerged, unmerged)}
    if xy is not None:
        saved[pipeline.positions.key] = standing_in(Positions(xy), digest(xy))
    found = Found(work.asked, work.options, kept, unmerged, _coloured(stored["clusters"]), xy)
    return work.with_view(saved=work.view.saved | saved, found=found)
