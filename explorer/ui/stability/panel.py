from explorer.ui.pages import Pages
from explorer.ui.stability.resampling import Bootstrap, Thinning
from explorer.ui.stability.rewiring import Rewiring

_PAGES = {"Bootstrap": Bootstrap, "Thinning": Thinning, "Rewiring": Rewiring}


class StabilityPanel(Pages):
    pages = _PAGES
