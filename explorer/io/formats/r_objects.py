"""R's serialised objects, parsed by rdata. Only the parts that are asked for are converted."""

import io
import struct
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdata.parser import DEFAULT_ALTREP_MAP, CharFlags, RObject, RObjectType
from rdata.parser._parser import parse_r_object_info
from rdata.parser._xdr import ParserXDR
from scipy import sparse

from explorer.core.errors import Refusal
from explorer.core.progress import report
from explorer.io.limits import check_memory
from explorer.io.streams import unpacked

WAY_OUT = "In R, write the counts with DropletUtils::write10xCounts, or save just them with saveRDS, and open that."
_INTEGER = struct.Struct(">i")


def read_rds(path: Path) -> "RValue":
    with unpacked(path) as file:
        if file.read(2) != b"X\n":
            raise Refusal("It was not written by saveRDS with its default settings. Save the object that way.")
        try:
            return RValue(_Parser(file).parse_all().object)
        except (NotImplementedError, RecursionError, KeyError) as error:
            raise Refusal(f"It holds a kind of R object that cannot be read without R. {WAY_OUT}") from error


class _Parser(ParserXDR):
    """rdata's parser, reading from a stream, and quicker on the millions of strings that name cells."""

    def __init__(self, file: Any) -> None:
        super().__init__(memoryview(b""), expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP)
        self.file = io.BufferedReader(file, 2**20)  # type: ignore[assignment]
        self._held, self._unread = 0, list[int]()
        self._strings: dict[tuple[int, bytes | None], RObject] = {}

    def parse_int(self) -> int:
        return self._unread.pop() if self._unread else _INTEGER.unpack(self.file.read(4))[0]

    def _parse_array_values(self, dtype: Any, length: int) -> np.ndarray:
        self._held += length * np.dtype(dtype).itemsize
        check_memory(self._held)
        report()
        values = np.empty(length, dtype)
        if self.file.readinto(values.data.cast("B")) < values.nbytes:
            raise EOFError("it ends early")
        return values.byteswap(inplace=True) if np.little_endian else values

    def _parse_vector_value(self, *context: Any) -> list[RObject]:
        items = []
        for _ in range(self.parse_int()):
            if (flags := self.parse_int()) & 0x3FF != RObjectType.CHAR.value:
                self._unread.append(flags)
                items.append(self.parse_R_object(*context))
                continue
            length = self.parse_int()
            key = flags, None if length < 0 else self.file.read(length)
            if key not in self._strings:
                self._strings[key] = RObject(parse_r_object_info(flags), key[1], None)
            items.append(self._strings[key])
        return items


class RValue:
    """Slots and attributes are items; those that are NULL are absent."""

    def __init__(self, raw: RObject) -> None:
        self._raw = raw.referenced_object or raw

    @cached_property
    def slots(self) -> dict[str, "RValue"]:
        found, link = {}, self._raw.attributes
        while link is not None and link.info.type == RObjectType.LIST and link.tag is not None:
            value = RValue(link.value[0])
            if value._raw.info.type not in (RObjectType.SYM, RObjectType.NILVALUE):  # a NULL slot holds a symbol
                found[RValue(link.tag)._raw.value.value.decode()] = value
            link = link.value[1]
        return found

    def __getitem__(self, slot: str) -> "RValue":
        return self.slots[slot]

    def find(self, *path: str) -> "RValue | None":
        """Down a path of slots and list items."""
        if not path:
            return self
        found = self.slots.get(path[0]) or self.items().get(path[0])
        return found and found.find(*path[1:])

    @property
    def kind(self) -> str:
        return str(self["class"].vector()[0]) if "class" in self.slots else self._raw.info.type.name.lower()

    def items(self) -> dict[str, "RValue"]:
        """Of a list, or of one of Bioconductor's. Items without a name are numbered."""
        if "listData" in self.slots:
            return self["listData"].items()
        if self._raw.info.type != RObjectType.VEC:
            return {}
        names = self["names"].vector() if "names" in self.slots else range(1, len(self._raw.value) + 1)
        return {str(name): RValue(item) for name, item in zip(names, self._raw.value, strict=True)}

    def vector(self) -> Any:
        """None for anything but text, numbers, truth values and factors."""
        values = self._raw.value
        if self._raw.info.type == RObjectType.STR:
            return np.array([_text(string) for string in values], object)
        if not isinstance(values, np.ndarray):
            return None
        if "levels" in self.slots:
            return np.array([None, *self["levels"].vector()], object)[np.ma.filled(values, 0)]
        return np.ma.filled(values.astype(float), np.nan) if np.ma.is_masked(values) else np.asarray(values)

    def table(self, index: Any) -> pd.DataFrame:
        """The plain columns of a data frame."""
        columns = {name: column.vector() for name, column in self.items().items()}
        return pd.DataFrame({k: v for k, v in columns.items() if v is not None and len(v) == len(index)}, index=index)

    def matrix(self) -> Any:
        """Transposed, since R stores columns. None unless it is a matrix held in the file itself."""
        if {"i", "p", "x", "Dim"} <= self.slots.keys():
            values = sparse.csr_matrix(tuple(self[slot].vector() for slot in "xip"), self["Dim"].vector()[::-1])
            values.check_format()
            return values
        if {"i", "j", "x", "Dim"} <= self.slots.keys():
            return sparse.coo_matrix(
                (self["x"].vector(), (self["j"].vector(), self["i"].vector())), self["Dim"].vector()[::-1]
            )
        if "dim" in self.slots and len(shape := self["dim"].vector()) == 2 and self.vector() is not None:
            return self.vector().reshape(shape[::-1])
        return None

    def dimnames(self, axis: int) -> Any:
        names = self.find("Dimnames") or self.find("dimnames")
        return names and RValue(names._raw.value[axis]).vector()


def _text(string: RObject) -> str | None:
    """R marks each string with its encoding."""
    return (
        None
        if string.value is None
        else string.value.decode("latin-1" if string.info.gp & CharFlags.LATIN1 else "utf-8")
    )
