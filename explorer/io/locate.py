"""From the paths that a user gives to the samples in them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from natsort import natsorted

from explorer.core.errors import Refusal
from explorer.io.archive import ARCHIVE, Unpacker
from explorer.io.failures import blamed_on
from explorer.io.folders import is_zarr, walk
from explorer.io.formats.matrix_market import is_name_list, name_lists
from explorer.io.streams import COMPRESSED

# In the order in which they are preferred, where a sample comes in several.
FORMATS = {
    "hdf5": r"h5|h5ad|hdf5|loom",
    "zarr": r"zarr",
    "mtx": r"mtx",
    "rds": r"rds",
    "table": r"csv|tsv|txt|tab",
    "sheet": r"xlsx|xlsm|xls|ods",
}
_UNREADABLE = {
    r"rdata|rda|robj|qs2?|h5seurat": "Load it in R, save the object with saveRDS, and open that.",
    r"h5mu": "Save its RNA part as .h5ad, and open that.",
    r"fastq|fq|bam|cram": "It holds reads. Count them with Cell Ranger or STARsolo, and open the matrix.",
    r"cloupe": "Open the filtered_feature_bc_matrix that Cell Ranger wrote beside it.",
}
_DEEPEST_ARCHIVE = 3

# Parts of paths that pipelines write, which say nothing of the sample.
_MATRIX_WORDS = r"(sample_)?((filtered|raw)_)?(feature|gene|probe)_bc_matri(x|ces)(_h5)?|cells_x_genes|quants_mat"
_LAST_WORDS = r"(^|[._-])(count_)?matrix$|(?<=.)[._-](counts?|umis?|dge)$"
_PIPELINE_FOLDER = r"outs|count|raw|filtered|solo\.out|gene(full.*)?|velocyto|alevin|(counts|dge)_(un)?filtered"
_NOT_DATA = r"(^|/)(analysis|spatial|SJ|SC_\w+_CS)/|molecule_info|(^|/)(readme|licen[cs]e|filelist|metrics_summary)"
_ANNOTATION = r"meta(?!s|b|n|p)|annot|pheno|col_?data|cell_?types?|labels|clusters|sample_?sheet|cell_?info"


@dataclass(frozen=True)
class Input:
    path: Path
    format: str
    trail: tuple[str, ...]  # the telling names on the way to it
    beside: tuple[Path, ...] = ()  # other matrices of the same cells
    name: str = ""


@dataclass
class Located:
    inputs: list[Input] = field(default_factory=list)
    annotations: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def locate(paths: Sequence[Path], unpacker: Unpacker) -> Located:
    if len(set(paths)) < len(paths):
        raise Refusal("The same input is given twice. Give each sample once.")
    found = Located()
    for are_containers, run in groupby(paths, _is_container):
        if not are_containers:
            files = [Input(path, _named_format(path), _trail(path.parts[-6:])) for path in run]
            _sort_out(files, found, alone=len(paths) == 1)
            continue
        for path in run:
            with blamed_on(path):
                _search(path, unpacker, found)
    if not found.inputs:
        raise Refusal("Only annotation tables were given. Give the expression matrix too.")
    found.inputs = list(map(lambda item, name: replace(item, name=name), found.inputs, _names(found.inputs)))
    return found


def format_of(path: Path) -> str | None:
    if path.is_dir():
        return "zarr"
    return next((name for name, suffixes in FORMATS.items() if _has_suffix(path, suffixes)), None)


def _named_format(path: Path) -> str:
    """A file that the user names is tried as a table, whatever its suffix."""
    for suffixes, advice in _UNREADABLE.items():
        if _has_suffix(path, suffixes):
            raise Refusal(f"{path.name}: This format cannot be read. {advice}")
    return format_of(path) or "table"


def _has_suffix(path: Path, suffixes: str) -> bool:
    return bool(re.search(rf"\.({suffixes})$", COMPRESSED.sub("", path.name), re.IGNORECASE))


def _is_container(path: Path) -> bool:
    return not is_zarr(path) if path.is_dir() else bool(ARCHIVE.search(path.name))


def _search(container: Path, unpacker: Unpacker, found: Located) -> None:
    """Add one input for each sample in a folder or an archive."""
    within = Located()
    _sort_out(list(_contents(container, container.parts[-6:], unpacker, 0)), within, alone=False)
    real = [item for item in within.inputs if item.format not in ("table", "sheet")] or within.inputs
    if not real and not within.annotations:
        raise Refusal("It holds no expression matrix: no .mtx, .h5, .h5ad, .loom, .zarr, .rds or table.")
    versions = defaultdict(list)
    for item in real:
        versions[item.trail].append(item)
    chosen = [min(same, key=_rank) for same in versions.values()]
    if passed := [item.path for item in within.inputs if item not in chosen]:
        names = [f"{path.parent.name}/{path.name}" for path in passed[:4]]
        found.notes.append(f"Passed over in {container.name}: {', '.join(names)}{' and more' * (len(passed) > 4)}.")
    found.inputs += chosen
    found.annotations += within.annotations


def _contents(container: Path, parts: tuple[str, ...], unpacker: Unpacker, depth: int) -> Iterator[Input]:
    folder = container if container.is_dir() else unpacker.unpack(container)
    for path in [folder] if is_zarr(folder) else natsorted(walk(folder)):
        inner = path.relative_to(folder)
        results = (
            path.stem in ("cells", "markers", "partitions", "scores", "agreement")
            and path.with_name("summary.json").exists()
        )
        if results or re.search(_NOT_DATA, inner.as_posix(), re.IGNORECASE):
            continue
        if ARCHIVE.search(path.name) and depth < _DEEPEST_ARCHIVE:
            yield from _contents(path, (*parts, *inner.parts), unpacker, depth + 1)
        elif kind := format_of(path):
            yield Input(path, kind, _trail((*parts, *inner.parts)))


def _sort_out(files: list[Input], found: Located, alone: bool) -> None:
    """Tell matrices from the lists of names that belong to them, and from annotation tables."""
    by_cells, lists = defaultdict(list), set[Path]()
    for item in files:
        if item.format == "mtx":
            with blamed_on(item.path):
                own = name_lists(item.path)
            lists.update(own)
            by_cells[own].append(item)
    mains = {min(same, key=_rank): same for same in by_cells.values()}
    folders = {path.parent for path in lists}
    for item in files:
        if item in mains:
            found.inputs.append(replace(item, beside=tuple(other.path for other in mains[item] if other != item)))
        elif item.format == "mtx" or item.path in lists:
            continue
        elif item.format not in ("table", "sheet"):
            found.inputs.append(item)
        elif not alone and re.search(_ANNOTATION, item.path.name, re.IGNORECASE):
            found.annotations.append(item.path)
        elif not (item.path.parent in folders and is_name_list(item.path)):
            found.inputs.append(item)


def _rank(item: Input) -> tuple[object, ...]:
    """Filtered cells go before all droplets, and the plain count of genes before its variants."""
    words = "/".join(item.path.parts[-3:]).lower()
    unfiltered, variant = (bool(re.search(w, words)) for w in (r"(\b|_)(raw|unfiltered)(\b|_)", "genefull|velocyto"))
    plain = bool(re.search("matrix|count", item.path.name, re.IGNORECASE))
    return unfiltered, variant, list(FORMATS).index(item.format), not plain, len(item.path.name), item.path


def _trail(parts: Sequence[str]) -> tuple[str, ...]:
    names: list[str] = []
    for before, part in zip(("", *parts), parts, strict=False):
        stem = COMPRESSED.sub("", part)
        stem = re.sub(rf"(\.({'|'.join(FORMATS.values())}|zip|tar|tgz))+$", "", stem, flags=re.IGNORECASE)
        is_genome = stem == part and before.endswith("gene_bc_matrices")  # Cell Ranger 2 has a folder for each
        if not (is_genome or (stem == part and re.fullmatch(_PIPELINE_FOLDER, part, re.IGNORECASE))):
            name = re.sub(f"{_MATRIX_WORDS}|{_LAST_WORDS}", "", stem, flags=re.IGNORECASE).strip("._- /\\")
            names += [name] if name and [name] != names[-1:] else []
    return tuple(names) or ("data",)


def _names(inputs: list[Input]) -> list[str]:
    """The shortest names that tell the samples apart."""
    trails = [item.trail for item in inputs]
    while len(trails) > 1 and min(map(len, trails)) > 1 and len({trail[-1] for trail in trails}) == 1:
        trails = [trail[:-1] for trail in trails] if len(set(trails)) > 1 else [trail[-1:] for trail in trails]
    for length in range(1, 1 + max(map(len, trails))):
        if len(set(names := ["_".join(trail[-length:]) for trail in trails])) == len(names):
            return names
    return [f"{trail[-1]} {number}" for number, trail in enumerate(trails, 1)]
