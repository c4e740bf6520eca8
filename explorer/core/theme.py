"""Colours of the plots, light and dark."""

from dataclasses import dataclass
from functools import cache

import numpy as np

# Stretches of the magma and viridis scales (Smith and van der Walt, CC0), and two of our own.
_LIGHT = {
    "sequential": "#fdd89a #fea873 #f8775c #e24d65 #bb3877 #912a80 #681b80 #3e0f72 #150e38",
    "diverging": "#c23b00 #e8e8e8 #00598c",
    "count": "#f3f6f8 #5aa7d6 #0b3c5d",
}
_DARK = {
    "sequential": "#433c84 #37598c #2b738e #228b8d #20a585 #3ebc73 #74d054 #b7dd29 #fde724",
    "diverging": "#ff8a3d #4a4a4a #56b4e9",
    "count": "#1e2226 #2f78a8 #bfe4fa",
}


@dataclass(frozen=True)
class Theme:
    background: str
    text: str
    grey: str  # cells with nothing to show
    scales: dict[str, list[str]]


@cache
def theme(dark: bool) -> Theme:
    """Every scale runs from near the background to what stands out on it."""
    scales = {name: _ramp(steps.split()) for name, steps in (_DARK if dark else _LIGHT).items()}
    scales["expression"] = scales["sequential"]
    return Theme("#121212", "#e4e4e4", "#565b62", scales) if dark else Theme("#ffffff", "#222222", "#b9bec5", scales)


def _ramp(steps: list[str]) -> list[str]:
    channels = packed(steps).view(np.uint8).reshape(-1, 4).T[:3]
    mixed = [np.interp(np.linspace(0, len(steps) - 1, 256), range(len(steps)), own).round() for own in channels]
    return [f"#{bytes(colour).hex()}" for colour in np.transpose(mixed).astype(np.uint8).tolist()]


def levels(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Places on a scale of 256 colours."""
    return np.clip(np.nan_to_num((values - low) * (255 / (high - low or 1))), 0, 255).astype(np.uint8)


def packed(colours: list[str]) -> np.ndarray:
    """As the browser stores pixels: red in the lowest byte. The alpha byte is left empty."""
    return np.frombuffer(bytes.fromhex("".join(f"{colour[1:]}00" for colour in colours)), np.uint32)
