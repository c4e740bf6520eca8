"""The root of every analysis: the stage that reads the data."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from explorer.engine.stage import Stage
from explorer.io.choices import Choices
from explorer.io.dataset import Dataset
from explorer.io.folders import stamp

Inputs = Sequence[str | Path] | Mapping[str, Any]  # paths, or AnnData objects by the names of their samples


def reading(inputs: Inputs, choices: Choices | None = None) -> Stage[Dataset]:
    """Files that were read before and have not changed since are mapped from the cache."""
    choices = choices or Choices()
    tables, choices = absolute_paths(choices.annotations), replace(choices, annotations=())

    # The readers are slow to import, and not needed for cached data.
    def read() -> Dataset:
        from explorer.io.read import read_anndata, read_files

        return (
            read_anndata(dict(inputs), choices)
            if isinstance(inputs, Mapping)
            else read_files(absolute_paths(inputs), choices)
        )

    def annotate(data: Dataset) -> Dataset:
        from explorer.io.annotations import join

        return join(data, tables)

    if isinstance(inputs, Mapping):  # they may change at any time; later stages are keyed by their content
        stage = Stage(choices.label, read, settings=uuid4(), transient=True)
    else:
        stage = Stage(
            choices.label, read, (), ([(str(p), stamp(p)) for p in absolute_paths(inputs)], choices), on_disk=True
        )
    if not tables:
        return stage
    return Stage("Joining annotations", annotate, (stage,), list(map(stamp, tables)), transient=True)


def absolute_paths(given: Sequence[str | Path]) -> list[Path]:
    """Links keep their own names, which may be all that tells the samples apart."""
    return [Path(os.path.abspath(Path(path).expanduser())) for path in given]  # noqa: PTH100
