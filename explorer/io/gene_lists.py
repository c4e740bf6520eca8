"""Marker lists and gene sets, from GMT files and tables."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import pandas as pd

from explorer.core.errors import Refusal
from explorer.core.naming.gene_lists import GeneList
from explorer.io.annotations import read_table
from explorer.io.dataset import Dataset
from explorer.io.failures import blamed_on
from explorer.io.streams import blocks
from explorer.resources import ASSETS

_MOST_BYTES = 50 * 10**6
_AGAINST = re.compile(r"against|neg|absent|minus|down|^-$|^no$", re.IGNORECASE)
_SIGN = re.compile(r"[+-]|pos(itive)?|neg(ative)?|up|down|for|against|", re.IGNORECASE)
_NAMES = "cell.?(type|name)", "type", "name", "set|term|pathway|signature", "label|cluster"
_GENES = re.compile(r"^(marker|gene|symbol|official|for$|pos)", re.IGNORECASE)


@cache
def built_in() -> tuple[GeneList, ...]:
    table = pd.read_csv(ASSETS / "marker_lists.csv", keep_default_na=False)
    return tuple(GeneList(name, _words(up), _words(down), tissue) for tissue, name, up, down in table.to_numpy())


def read_gene_lists(path: Path, data: Dataset) -> tuple[GeneList, ...]:
    def is_gene(word: str) -> bool:
        return data.find_gene(word) is not None or data.find_gene(word.rstrip("+-")) is not None

    with blamed_on(path):
        if path.stat().st_size > _MOST_BYTES:
            raise Refusal(f"Gene lists of up to {_MOST_BYTES // 10**6} MB can be read.")
        entries = _of_gmt(path) if ".gmt" in map(str.lower, path.suffixes) else _of_table(path, data, is_gene)
        lists: dict[str, tuple[dict[str, None], dict[str, None]]] = {}
        for name, word, against in entries:
            signed = word[-1] in "+-" and data.find_gene(word) is None  # as in CD4+ CD8A-
            lists.setdefault(name, ({}, {}))[against or (signed and word[-1] == "-")][word[:-1] if signed else word] = (
                None
            )
        if not any(is_gene(gene) for genes, _ in lists.values() for gene in genes):
            raise Refusal(f"None of its genes is in these data, whose genes are named like {data.genes[0]}.")
    return tuple(GeneList(name, tuple(up), tuple(down)) for name, (up, down) in lists.items() if name and up)


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s,;|\"']+", text))


def _of_gmt(path: Path) -> list[tuple[str, str, bool]]:
    """A line holds a name, a description and the genes."""
    lines = (line.split("\t") for line in b"".join(blocks(path)).decode("utf-8-sig").splitlines())
    return [(own[0].strip(' "'), words[0], False) for own in lines for field in own[2:] if (words := _words(field))]


def _of_table(path: Path, data: Dataset, is_gene: Callable[[str], bool]) -> list[tuple[str, str, bool]]:
    """A column for each list; or a column of names beside columns of genes, one or several to a field."""
    table = read_table(path, {spelling for gene in data.genes for spelling in (gene, gene.upper(), gene.lower())})
    named = [column for form in _NAMES for column in table if re.search(form, column, re.IGNORECASE)]
    named = [column for column in named if not _GENES.match(column) or re.search("set", column, re.IGNORECASE)]

    def holds_genes(column: str) -> bool:
        words = [word for field in table[column] for word in _words(field)]
        return sum(map(is_gene, words)) >= 0.3 * len(words) or (any(map(is_gene, words)) and bool(_GENES.match(column)))

    of_genes = [column for column in table if holds_genes(column)]
    if not of_genes:
        return []
    headed = of_genes == list(table) or not table.columns[0].startswith("column ")
    if headed and not named and table.columns[0] in of_genes and not any(map(_GENES.match, of_genes)):
        return [(column, word, False) for column in of_genes for field in table[column] for word in _words(field)]
    signs = [column for column in table if all(map(_SIGN.fullmatch, table[column]))]
    names = next(iter([*named, *(column for column in table if column not in (*of_genes, *signs))]), None)
    if names is None:
        raise Refusal("It has no column of names. Add one, headed “type”.")
    return [
        (name, word, bool(_AGAINST.search(column)) or any(_AGAINST.search(row[sign]) for sign in signs))
        # A spreadsheet's merged cells leave the name in the first row only.
        for name, (_, row) in zip(
            table[names].mask(table[names] == "").ffill().fillna(""), table.iterrows(), strict=True
        )
        for column in of_genes
        if column != names
        for word in _words(row[column])
    ]
