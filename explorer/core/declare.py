"""Steps are frozen dataclasses. Controls, flags, checks and docs all derive from their fields."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

from explorer.core.errors import Refusal


@dataclass(frozen=True)
class Setting:
    """What users are told about one field, and the values it takes."""

    kind: type
    default: Any
    label: str
    help: str
    bounds: tuple[float, float] = (-math.inf, math.inf)
    slider: tuple[float, ...] = ()  # the usual range: first, last and, unless it is 1, the step
    choices: Mapping[str, str] | None = None  # value: label
    among: str = ""  # if the data decide the choices: which of their lists
    unset: str = "Automatic"  # what None means

    def stops(self) -> list[float]:
        first, last, step = (*(self.slider or self.bounds), 1)[:3]
        return [round(first + i * step, 6) for i in range(round((last - first) / step) + 1)]

    def said(self, value: Any) -> str:
        if value is None:
            return self.unset.lower()
        if self.kind is tuple:
            return " and ".join(value)
        return ("off", "on")[value] if self.kind is bool else str((self.choices or {}).get(value, value))

    def phrase(self, value: Any) -> str:
        """The setting and a value, within a sentence."""
        label = self.label if self.label[1].isupper() else self.label[0].lower() + self.label[1:]
        return f"{label}: {self.said(value)}"

    def checked(self, value: Any) -> Any:
        """The value as its declared type, so that equal settings make equal cache keys."""
        if value is None and self.default is None:
            return None
        if self.kind is tuple:
            return tuple(dict.fromkeys(map(str, value if isinstance(value, list | tuple) else [value])))
        if self.choices is not None:
            if value not in self.choices:
                raise Refusal(f"{self.label} must be one of {', '.join(self.choices)}, not {value!r}.")
        elif self.kind in (int, float):
            low, high = self.bounds
            if not (isinstance(value, Real) and low <= float(value) <= high and self.kind(float(value)) == value):
                number = "a whole number" if self.kind is int else "a number"
                raise Refusal(f"{self.label} must be {number} from {low:,} to {high:,}, not {value!r}.")
        elif not isinstance(value, self.kind):
            raise Refusal(f"{self.label} must be a {self.kind.__name__}, not {value!r}.")
        return self.kind(value)


def setting(kind: type, default: Any, label: str, help: str, **limits: Any) -> Any:
    """Declare a field of a step."""
    return dataclasses.field(default=default, metadata={"setting": Setting(kind, default, label, help, **limits)})


@dataclass(frozen=True)
class Step:
    """One stage of the analysis, with its settings."""

    name: ClassVar[str]
    label: ClassVar[str]
    citation: ClassVar[str] = ""
    library: ClassVar[str] = ""  # the package that does the work, unless we do

    @property
    def implemented_by(self) -> str:
        return self.library

    def __post_init__(self) -> None:
        for name, declared in self.settings().items():
            object.__setattr__(self, name, declared.checked(getattr(self, name)))

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        return {field.name: field.metadata["setting"] for field in dataclasses.fields(cls)}


def clamp(label: str, asked: int, most: int) -> tuple[int, tuple[str, ...]]:
    """Lower a setting to what the data allow, with a note if that changed it."""
    if asked <= most:
        return asked, ()
    return most, (f"{label} was lowered from {asked:,} to {most:,}, the most that these data allow.",)
