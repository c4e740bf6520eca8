"""The Data tab's pages."""

from explorer.ui.data.batches import Batches
from explorer.ui.data.files import Files
from explorer.ui.data.quality import DoubletPage, QualityPage
from explorer.ui.data.steps import ComponentPage, CyclePage, GenePage, NormalizationPage
from explorer.ui.pages import Pages
from explorer.ui.tab import Tab

_PAGES: dict[str, type[Tab]] = {
    "Files": Files,
    "QC": QualityPage,
    "Doublets": DoubletPage,
    "Normalise": NormalizationPage,
    "Genes": GenePage,
    "Cycle": CyclePage,
    "PCs": ComponentPage,
    "Batch": Batches,
}


class DataPanel(Pages):
    pages = _PAGES
