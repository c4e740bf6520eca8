"""The whole export, into one folder."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from explorer.core import memory
from explorer.core.colours import Coloured
from explorer.core.errors import Refusal
from explorer.engine import project_file
from explorer.engine.export import methods_text, pictures
from explorer.engine.export.gathered import Gathered
from explorer.engine.export.replay import script
from explorer.engine.export.tables import tables
from explorer.engine.reading import Inputs, absolute_paths
from explorer.engine.report import Run
from explorer.engine.shelf import copy_input, is_dropped
from explorer.engine.work import ALL, Work
from explorer.io.choices import Choices
from explorer.io.dataset import Dataset
from explorer.io.export_folder import export_folder, unused
from explorer.io.piecewise import write_h5ad
from explorer.io.results import Result, csv_text, write_texts
from explorer.resources import ASSETS

_COPIES = 5  # times its size must fit in memory for an .h5ad to be read whole and cut
PROJECT = f"project{project_file.SUFFIX}"


def export(
    run: Run, inputs: Inputs, data: Dataset, work: Work, folder: Path, details: bool, opened: Path | None
) -> Result:
    """`run` holds the choices with which the `inputs` were read. The project file that was `opened` stays as it is."""
    given = absolute_paths([*(() if isinstance(inputs, Mapping) else inputs), *run.choices.annotations])
    with run, export_folder(folder, given) as (draft, is_untouched):
        start, gathered = run.start, Gathered.of(run.start, data, work, details)
        result, methods = gathered.result, methods_text.paragraphs(gathered)
        run.conclude(gathered.whole, result.summary)
        header = _with_inputs(draft, inputs, run.choices, data)
        texts = {f"{stem}.csv": csv_text(table) for stem, table in tables(start, gathered).items()}
        texts["methods.md"] = methods_text.as_markdown(methods, result.summary["settings"])
        texts["replay.py"] = script(gathered, header, details)
        texts["report.html"] = pictures.page(start, gathered, methods)
        texts["joining.md"] = (ASSETS / "joining.md").read_text(encoding="utf-8")
        write_texts(draft, texts)
        (draft / "figure.pdf").write_bytes(pictures.figure(start, gathered, ALL, "pdf"))
        made, matrices = _annotated(run, gathered, inputs)
        write_h5ad(draft / "annotated.h5ad", made, matrices)
        if "cluster_microscope" in made.obs:
            result.summary["notes"].append("In annotated.h5ad, cluster is the input's own; ours is cluster_microscope.")
        place = folder / PROJECT
        is_free = is_untouched(PROJECT) and not (opened and opened.resolve() == place.resolve())
        project_file.write(draft / (place if is_free else unused(place)).name, header, gathered.work, data)
        result.write(draft)
    return result


def _with_inputs(folder: Path, inputs: Inputs, choices: Choices, data: Dataset) -> project_file.Header:
    """Inputs that have no lasting place go into the export, for the script to read."""

    def lasting(path: Path) -> str:
        if not is_dropped(path):
            return str(path)
        copy_input(path, folder / "input" / path.name)
        return f"input/{path.name}"

    if isinstance(inputs, Mapping):
        if odd := [name for name in inputs if re.search(r'[/\\:*?"<>|]|^[.\s]|^$', name)]:
            raise Refusal(f"Each sample is exported as a file of its name, and {odd[0]!r} cannot name a file.")
        (folder / "input").mkdir()
        paths = tuple(f"input/{name}.h5ad" for name in inputs)
        for path, own in zip(paths, inputs.values(), strict=True):
            write_h5ad(folder / path, own.copy(), {})
    else:
        paths = tuple(map(lasting, absolute_paths(inputs)))
    choices = replace(choices, annotations=tuple(map(lasting, absolute_paths(choices.annotations))))
    return project_file.Header(data.name, data.fingerprint, paths, choices, {}, uuid4().hex)


def _annotated(run: Run, gathered: Gathered, inputs: Inputs) -> Any:
    import anndata

    from explorer.io.annotated import annotated

    original, found = None, gathered.found[ALL]
    if len(inputs) == 1 and isinstance(inputs, Mapping):
        (original,) = inputs.values()
    elif len(inputs) == 1 and (path := absolute_paths(list(inputs))[0]).suffix.lower() == ".h5ad" and path.is_file():
        if _COPIES * max(path.stat().st_size, 8 * len(gathered.whole.data.matrix.data)) < memory.TOTAL:
            original = anndata.read_h5ad(path)
        else:
            gathered.result.summary["notes"].append("annotated.h5ad is built anew: the input is too large to copy.")
    names = Coloured.of("", gathered.work.names.take(found.kept.rows), found.clusters)
    colours = {
        column: dict(zip(own.groups.names, own.colours, strict=True))
        for column, own in (("cluster", found.clusters), ("name", names))
    }
    cells = gathered.result.cells
    cells = cells.drop(columns=[name for name in ("name", "subcluster", "note") if (cells[name] == "").all()])
    return annotated(gathered.whole.data, run.start(gathered.whole.expression).result(), original, cells, colours)
