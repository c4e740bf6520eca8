from explorer.ui.pages import Pages
from explorer.ui.tree.dendrogram import Dendrogram
from explorer.ui.tree.pipeline import PipelinePage
from explorer.ui.tree.splits import Splits
from explorer.ui.tree.steps import Steps

_PAGES = {"Resolution tree": Splits, "Dendrogram": Dendrogram, "Steps": Steps, "Pipeline": PipelinePage}


class TreePanel(Pages):
    pages = _PAGES
