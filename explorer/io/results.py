"""The files that a run writes."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

# A spreadsheet would take these for the start of a formula.
_FORMULA = r"^(?=[\s]*[=+@-]|[\t\r])"


@dataclass(frozen=True, eq=False)
class Result:
    """One analysis: a row for each cell kept, each cluster's top genes, and what was done."""

    cells: pd.DataFrame
    markers: pd.DataFrame
    summary: dict[str, Any]

    def write(self, folder: str | Path) -> None:
        """Write cells.csv, markers.csv and summary.json."""
        _write(folder, self.summary, cells=self.cells, markers=self.markers)


@dataclass(frozen=True, eq=False)
class Sweep:
    """Many partitions: each cell's cluster in each, their scores, and their adjusted Rand indices with one another."""

    partitions: pd.DataFrame
    scores: pd.DataFrame
    agreement: pd.DataFrame
    summary: dict[str, Any]

    def write(self, folder: str | Path) -> None:
        """Write partitions.csv, scores.csv, agreement.csv and summary.json."""
        _write(folder, self.summary, partitions=self.partitions, scores=self.scores, agreement=self.agreement)


@dataclass(frozen=True, eq=False)
class Robustness:
    """The distance of each curve at each level and replicate; the summary has the areas, ranks and tests."""

    curves: pd.DataFrame
    summary: dict[str, Any]

    def write(self, folder: str | Path) -> None:
        """Write curves.csv and summary.json."""
        _write(folder, self.summary, curves=self.curves)


@dataclass(frozen=True, eq=False)
class Validation:
    """A run's cells, each cluster's split test against its nearest, and its stability."""

    cells: pd.DataFrame
    splits: pd.DataFrame
    stability: pd.DataFrame
    summary: dict[str, Any]

    def write(self, folder: str | Path) -> None:
        """Write cells.csv, splits.csv, stability.csv and summary.json."""
        _write(folder, self.summary, cells=self.cells, splits=self.splits, stability=self.stability)


def _write(folder: str | Path, summary: dict[str, Any], **tables: pd.DataFrame) -> None:
    texts = {f"{name}.csv": csv_text(table) for name, table in tables.items()}
    with all_or_none(Path(folder)) as draft:
        write_texts(draft, texts | {"summary.json": json.dumps(summary, indent=2, ensure_ascii=False) + "\n"})


@contextmanager
def all_or_none(folder: Path) -> Iterator[Path]:
    """A folder to write into. Its files replace earlier ones only once all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".part-", dir=folder) as draft:
        yield Path(draft)
        places = {own: folder / own.relative_to(draft) for own in Path(draft).rglob("*") if own.is_file()}
        for own, place in places.items():
            place.parent.mkdir(parents=True, exist_ok=True)
            own.replace(place)


def write_texts(folder: Path, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="")


def file_name(text: str) -> str:
    """Letters, digits and hyphens only."""
    return re.sub(r"[\W_]+", "-", text).strip("-")[:60].lower() or "unnamed"


def csv_text(table: pd.DataFrame) -> str:
    """Text that looks like a formula gets a leading apostrophe, so that it stays text."""
    texts = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    safe = {name: table[name].astype("string").astype(object).str.replace(_FORMULA, "'", regex=True) for name in texts}
    header = [re.sub(_FORMULA, "'", str(name)) for name in table]
    return table.assign(**safe).to_csv(index=False, header=header, float_format="%.6g", lineterminator="\n")
