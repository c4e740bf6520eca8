"""How much is read at most. Sizes are checked as a file declares them, before anything is allocated."""

from explorer.core import mapped, memory
from explorer.core.errors import Refusal

MAX_BARCODES = 20_000_000  # an unfiltered 10x matrix has 7 million
MAX_FEATURES = 2_000_000
MAX_VALUES = 50 * 10**9
MAX_UNPACKED = 200 * 10**9  # bytes
MAX_FILES = 200_000
MAX_UPLOAD = 2 * 2**30
# Bytes of memory for an analysis, as measured at a million cells; and of disk for each value, packed and sorted.
_TO_START, _FOR_A_CELL, _FOR_A_VALUE, _ON_DISK = 6 * 10**8, 2500, 2, 12


def check_shape(cells: int, genes: int, stored: int = 0) -> None:
    for size, most, what in (
        (cells, MAX_BARCODES, "cells"),
        (genes, MAX_FEATURES, "genes"),
        (stored, MAX_VALUES, "values"),
    ):
        if size > most:
            raise Refusal(f"It declares {size:,} {what}, and the limit is {most:,}. Open a part of it.")


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED:
        raise Refusal(f"It unpacks to more than the limit of {MAX_UNPACKED / 1e9:,.0f} GB. Open a part of it.")


def check_memory(size: int) -> None:
    """For the formats that have to be held whole while they are read."""
    if size > memory.TOTAL:
        raise Refusal(
            f"Reading it needs at least {size / 1e9:,.1f} GB of memory, and this computer has "
            f"{memory.TOTAL / 1e9:,.1f}. A 10x .h5, or an .h5ad stored by rows (CSR), of the same data needs far less."
        )


def check_analysis(cells: int, stored: int) -> None:
    """Whether this computer can analyse so many cells and non-zero values."""
    if (needed := _TO_START + cells * _FOR_A_CELL + stored * _FOR_A_VALUE) > memory.TOTAL:
        size = f"{cells:,} cells with " * bool(cells) + f"{stored:,} non-zero values"
        raise Refusal(
            f"Analysing {size} needs about {needed / 1e9:,.1f} GB of memory, and this computer has "
            f"{memory.TOTAL / 1e9:,.1f}. Open a part of the data, or use a larger computer."
        )


def check_reading(stored: int) -> None:
    """Before the values are read. The cells do not count yet, since most may be empty droplets."""
    check_analysis(0, stored)
    if mapped.is_large(size := stored * _ON_DISK):
        mapped.check_disk(size)
