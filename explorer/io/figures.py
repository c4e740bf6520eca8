"""Figures for print, by Matplotlib: text stays text, and crowds of points become one image."""

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from explorer.core.colours import PALETTE, Coloured, Measure, cell_colours
from explorer.core.embed.picture import MapPicture, map_labels, marks
from explorer.core.errors import Refusal
from explorer.core.markers.profiles import Profiles
from explorer.core.theme import Theme

FORMATS = "pdf", "svg", "png"
SIZES = 30, 500  # millimetres
POINTS_PER_PIXEL = 0.6  # the screen's 12 px text becomes 7 pt
_DPI = 300
_settings_lock = threading.Lock()  # Matplotlib's settings are global


def render(draw: Callable[[Any], None], width: Any, height: Any, form: str, theme: Theme) -> bytes:
    """`draw` gets an empty Matplotlib figure of so many millimetres."""
    import matplotlib.style
    from matplotlib.figure import Figure

    if not all(isinstance(side, int | float) and SIZES[0] <= side <= SIZES[1] for side in (width, height)):
        raise Refusal(f"The width and the height must be from {SIZES[0]} to {SIZES[1]} mm.")
    style: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "text.parse_math": False, "font.size": 7}
    style |= {"axes.titlesize": 8, "axes.linewidth": 0.5, "legend.frameon": False}
    style |= dict.fromkeys(
        ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), theme.text
    )
    style |= dict.fromkeys(("figure.facecolor", "axes.facecolor"), theme.background)
    warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")  # the figure shows both
    with _settings_lock, matplotlib.style.context(["default", style]):
        figure, out = Figure((width / 25.4, height / 25.4), layout="constrained"), io.BytesIO()
        draw(figure)
        figure.savefig(out, format=form, dpi=_DPI)
    return out.getvalue()


def draw_map(axes: Any, picture: MapPicture, title: str, theme: Theme) -> None:
    xy, painting = picture.xy, picture.painting
    order = np.random.default_rng(0).permutation(len(xy))
    if isinstance(painting, Measure) and painting.scale == "expression":
        order = order[np.argsort(painting.values[order], kind="stable")]
    colours, grey = cell_colours(painting, order, picture.lit, theme)
    under = np.argsort(~grey, kind="stable")
    rgb, side = (
        colours[under].view(np.uint8).reshape(-1, 4)[:, :3] / 255,
        min(axes.figure.bbox.size) * 72 / axes.figure.dpi,
    )
    size = np.clip(0.45 * side / np.sqrt(len(xy)), 0.4, 4)
    axes.scatter(*xy[order[under]].T, s=size**2, c=rgb, alpha=0.85, linewidths=0, rasterized=True)
    labels, box = (
        map_labels(xy, picture.named),
        {"fc": theme.background, "alpha": 0.72, "lw": 0, "boxstyle": "round,pad=0.15"},
    )
    rings, edges = marks(xy, picture.named.groups)
    axes.scatter(*rings.T, s=(size + 2.5) ** 2, facecolors="none", edgecolors=theme.text, linewidths=0.4)
    axes.plot(*edges.T, color=theme.text, linewidth=1)
    for x, y, text, down in zip(labels.x, labels.y, labels.text, labels.down, strict=True):
        offset = {"xytext": (0, -POINTS_PER_PIXEL * down), "textcoords": "offset points"}
        axes.annotate(text, (x, y), ha="center", va="center", weight="bold", bbox=box, **offset)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_title(title, loc="left", wrap=True)
    axes.set_axis_off()
    if isinstance(painting, Measure):
        add_scale(axes, painting.legend, painting.low, painting.high, theme.scales[painting.scale])
    elif painting.called and any(painting.called) and len(painting.groups) <= len(PALETTE) // 2:
        add_key(axes, {colour: painting.label(group) for group, colour in enumerate(painting.colours)})


def draw_dots(axes: Any, genes: Sequence[str], found: Profiles, clusters: Coloured, theme: Theme) -> None:
    """Genes down the side, and clusters across."""
    from matplotlib.colors import ListedColormap

    shown = min(clusters.groups.count, len(PALETTE))
    y, x = np.indices((len(genes), shown)).reshape(2, -1)
    width, height = axes.figure.bbox.size * 72 / axes.figure.dpi
    widest, scale = min(0.5 * width / shown, 0.62 * height / len(genes), 12), theme.scales["expression"]
    axes.scatter(
        x, y, widest**2 * found.detected[:, :shown].ravel(), found.relative[:, :shown].ravel(),
        cmap=ListedColormap(scale), vmin=0, vmax=1, linewidths=0,
    )  # fmt: skip
    axes.bar(range(shown), 0.35, 0.92, len(genes) - 0.35, color=clusters.colours[:shown])
    names = [clusters.label(group)[:30] for group in range(shown)]
    axes.set_xticks(range(shown), names, rotation=90 * (max(map(len, names)) * shown > 30))
    axes.set_yticks(range(len(genes)), genes, style="italic", size=min(7, widest + 1))
    axes.set(xlim=(-0.5, shown - 0.5), ylim=(len(genes), -0.7), frame_on=False)
    axes.tick_params(length=0)
    add_scale(axes, "Mean, relative to the highest", 0, 1, scale)
    add_areas(axes, (0.1, 0.5, 1), widest)


def add_scale(axes: Any, title: str, low: float, high: float, colours: Sequence[str]) -> None:
    from matplotlib import cm
    from matplotlib.colors import ListedColormap, Normalize

    scale = cm.ScalarMappable(Normalize(low, high), ListedColormap(colours))
    axes.figure.colorbar(scale, ax=axes, label=title, shrink=0.45, aspect=14).outline.set_visible(False)


def add_key(axes: Any, meanings: dict[str, str]) -> None:
    dots = [axes.scatter([], [], 20, colour, linewidths=0) for colour in meanings]
    columns = max(1, int(axes.figure.bbox.width / axes.figure.dpi * 72 / (26 + 4.2 * max(map(len, meanings.values())))))
    axes.figure.legend(
        dots, meanings.values(), loc="outside lower center", ncols=columns, handletextpad=0.1, columnspacing=0.8
    )


def add_areas(axes: Any, shares: Sequence[float], widest: float) -> None:
    dots = [axes.scatter([], [], widest**2 * share, "grey", linewidths=0) for share in shares]
    names = [f"{share:.0%}" for share in shares]
    axes.figure.legend(
        dots, names, title="Cells that express it", loc="outside lower center", ncols=3, handletextpad=0.1
    )
