"""Colours of the page and of the plots, light and dark."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from bokeh import palettes

MATERIAL = {
    mode: {"palette": {"primary": {"main": primary}}, "typography": {"fontSize": 12.5}}
    for mode, primary in (("light", "#14587f"), ("dark", "#6cb8e6"))
}
HEADER = "#123f5a"


@dataclass(frozen=True)
class Theme:
    background: str
    text: str
    grey: str  # cells with nothing to show
    scales: dict[str, list[str]]


@cache
def theme(dark: bool) -> Theme:
    """Every scale runs from near the background to what stands out on it."""
    ramps = {
        "sequential": palettes.Viridis256[45:] if dark else palettes.Magma256[235:25:-1],
        "diverging": ("#ff8a3d", "#4a4a4a", "#56b4e9") if dark else ("#c23b00", "#e8e8e8", "#00598c"),
        "count": ("#1e2226", "#2f78a8", "#bfe4fa") if dark else ("#f3f6f8", "#5aa7d6", "#0b3c5d"),
    }
    scales = {name: list(palettes.interp_palette(ramp, 256)) for name, ramp in ramps.items()}
    scales["expression"] = scales["sequential"]
    return Theme("#121212", "#e4e4e4", "#565b62", scales) if dark else Theme("#ffffff", "#222222", "#b9bec5", scales)


def levels(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Places on a scale of 256 colours."""
    return np.clip(np.nan_to_num((values - low) * (255 / (high - low or 1))), 0, 255).astype(np.uint8)


def packed(colours: list[str]) -> np.ndarray:
    """As the browser stores pixels: red in the lowest byte. The alpha byte is left empty."""
    return np.frombuffer(bytes.fromhex("".join(f"{colour[1:]}00" for colour in colours)), np.uint32)
