"""The body of a text table. Nearly all fields are zeros, so these are skipped before Arrow parses the rest."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from explorer.core.errors import Refusal
from explorer.core.parallel import kernel
from explorer.io.formats.text_layout import GROUP_MARKS, MISSING

_QUOTE, _SPACE, _NEWLINE, _RETURN, _ZERO, _POINT, _COMMA = b'" \n\r0.,'


@dataclass(frozen=True)
class Block:
    values: sparse.csr_matrix
    texts: np.ndarray  # the other columns
    remarks: int  # lines with one field, such as a footnote


@dataclass(frozen=True, eq=False)
class Columns:
    separator: str
    decimal: str
    names: list[str]
    numeric: np.ndarray

    def parse(self, lines: bytes) -> Block:
        text, width = np.frombuffer(lines, np.uint8), len(self.numeric)
        letters, offsets, column = np.empty_like(text), *np.empty((2, len(text) + 1), np.int32)
        facts = np.empty((lines.count(b"\n") + lines.count(b"\r"), 3), np.int32)
        count = _split(text, ord(self.separator), np.append(self.numeric, False), letters, offsets, column, facts)
        ends, widths, filled = facts[:count].T
        line = np.repeat(np.arange(count, dtype=np.int32), np.diff(ends, prepend=0))
        column = column[: len(line)]
        fields = pa.StringArray.from_buffers(len(line), pa.py_buffer(offsets), pa.py_buffer(letters))
        real = filled > 1

        def name(of_line: int) -> str:
            return str(fields[int(np.searchsorted(line, of_line))].as_py())[:40]

        wrong = real & (widths <= np.flatnonzero(self.numeric)[-1])
        wrong[line[(column == width) & (np.diff(offsets[: len(line) + 1]) > 0)]] = True
        if len(bad := np.flatnonzero(wrong & real)):
            raise Refusal(
                f"The row {name(bad[0])} has {widths[bad[0]]:,} fields, but the others have {width:,}. "
                "The file may be cut short, or a name may hold the separator."
            )
        is_value, row = np.append(self.numeric, False)[column] & real[line], real.cumsum() - 1
        given = self._plain(fields.filter(is_value))
        try:
            numbers = given if given.type == pa.float32() else given.cast(pa.float32())
        except pa.ArrowInvalid:
            valid = pc.match_substring_regex(given, r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)$", ignore_case=True)
            at = int(np.flatnonzero(is_value)[pc.index(valid, False).as_py()])
            raise Refusal(
                f"“{fields[at].as_py()[:40]}” in the row {name(line[at])}, under {self.names[column[at]]}, is not "
                "a number."
            ) from None
        indptr = np.searchsorted(line[is_value], np.append(np.flatnonzero(real), count).astype(np.int32))
        places = (self.numeric.cumsum(dtype=np.int32) - 1)[column[is_value]]
        values = sparse.csr_matrix((numbers.to_numpy(), places, indptr), (real.sum(), self.numeric.sum()))

        is_text = np.append(~self.numeric, False)[column] & real[line]
        texts = np.full((real.sum(), (~self.numeric).sum()), "", object)
        texts[row[line[is_text]], ((~self.numeric).cumsum() - 1)[column[is_text]]] = [
            field.decode().strip() for field in fields.filter(is_text).view(pa.binary()).to_pylist()
        ]
        return Block(values, texts, int((filled == 1).sum()))

    def _plain(self, numbers: pa.Array) -> pa.Array:
        """Parsed already or, if they are written otherwise, with a decimal point and nothing between thousands."""
        if self.decimal == "." or not pc.any(pc.match_substring(numbers, ".")).as_py():
            with suppress(pa.ArrowInvalid):
                return numbers.cast(pa.float32())
        marks = f"[{',' if self.decimal == '.' else '.'}{GROUP_MARKS}]"
        numbers = pc.utf8_trim_whitespace(numbers)
        grouped = pc.match_substring_regex(numbers, rf"^-?[1-9]\d{{0,2}}({marks}\d{{3}})+(\{self.decimal}\d*)?$")
        numbers = pc.if_else(grouped, pc.replace_substring_regex(numbers, marks, ""), numbers)
        missing = pc.is_in(pc.utf8_lower(numbers), pa.array(MISSING))
        return pc.if_else(missing, "nan", pc.replace_substring(numbers, self.decimal, "."))


@kernel
def _split(
    text: np.ndarray, separator: int, numeric: np.ndarray, letters: np.ndarray, offsets: np.ndarray,
    columns: np.ndarray, facts: np.ndarray,
) -> int:  # fmt: skip
    """Copy out the fields that are no zeros. A line's facts are where its fields end, their number, and the filled."""
    at = used = count = lines = offsets[0] = 0
    beyond = len(numeric) - 1
    while at < len(text):
        column = empty = 0
        while True:
            while column < beyond and text[at] == _ZERO and text[at + 1] == separator and numeric[column]:
                at, column = at + 2, column + 1
            while text[at] == _SPACE:
                at += 1
            start, zero, quoted = used, True, text[at] == _QUOTE
            at += quoted
            while at < len(text) - 1:
                letter = text[at]
                if quoted and letter == _QUOTE:
                    at += 1
                    if text[at] != _QUOTE:
                        quoted = False
                        continue
                elif not quoted and (letter == separator or letter == _NEWLINE or letter == _RETURN):  # noqa: SIM109
                    break
                letters[used] = letter
                zero &= (letter == _ZERO) | ((used > start) & ((letter == _POINT) | (letter == _COMMA)))
                at, used = at + 1, used + 1
            empty += used == start
            if zero and used > start and numeric[min(column, beyond)]:
                used = start
            else:
                columns[count], offsets[count + 1] = min(column, beyond), used
                count += 1
            at, column = at + 1, column + 1
            if text[at - 1] != separator:
                break
        facts[lines, 0], facts[lines, 1], facts[lines, 2] = count, column, column - empty
        lines += 1
    return lines
