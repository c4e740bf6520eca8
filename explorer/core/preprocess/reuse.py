"""Parts of the analysis that a file already carries, taken in place of our own."""

from dataclasses import dataclass

from explorer.core.declare import Step, setting


@dataclass(frozen=True)
class Reuse(Step):
    name = "reuse"
    label = "Taking the file's own"

    reuse_pcs: str | None = setting(
        str, None, "Components from", "The file's own components or integrated space, to cluster and map in.",
        among="embeddings", unset="The variable genes",
    )  # fmt: skip
    reuse_map: str | None = setting(str, None, "Map", "The file's own map, such as X_umap.", among="embeddings")
    reuse_labels: str | None = setting(
        str, None, "Labels", "An annotation to take as the clusters.", among="categories"
    )
