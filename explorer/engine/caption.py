"""A partition's settings in a few words."""

from explorer.engine.pipeline import Pipeline
from explorer.engine.settings import OPTIONS, Settings


def describe(pipeline: Pipeline) -> str:
    """The settings that tell one partition from another, in a few words."""
    settings = pipeline.settings
    options, defaults = settings.options(), Settings.of(pipeline.data, method=settings.method.name).options()
    if labels := settings.reuse.reuse_labels:
        return f"{labels}, from the file"
    words = [settings.method.label]
    if options.get("resolution"):
        words.append(f"resolution {options['resolution']:g}")
    elif options.get("clusters"):
        words.append(f"k = {options['clusters']}")
    if "neighbors" in options:
        words.append(f"{options['neighbors']} neighbours")
    said = {
        "resolution",
        "clusters",
        "neighbors",
        "layout",
        "reuse_map",
        *settings.layout.settings(),
        *settings.markers.settings(),
    }
    changed = [
        name
        for name, value in options.items()
        if name not in said and value != defaults.get(name, OPTIONS[name].default)
    ]
    return ", ".join(words + [OPTIONS[name].phrase(options[name]) for name in changed])
