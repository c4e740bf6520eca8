"""Two-dimensional maps. To add one, declare it in a file of its own and list it here."""

from explorer.core.embed.layout import Layout, PcaLayout
from explorer.core.embed.tsne import Tsne
from explorer.core.embed.umap import Umap, UmapLearn

LAYOUTS: dict[str, type[Layout]] = {layout.name: layout for layout in (Umap, Tsne, PcaLayout, UmapLearn)}
