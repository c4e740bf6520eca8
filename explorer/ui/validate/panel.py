from explorer.ui.pages import Pages
from explorer.ui.validate.resampling import Bootstrap, Thinning
from explorer.ui.validate.rewiring import Rewiring
from explorer.ui.validate.split_test import SplitTest
from explorer.ui.validate.twin import TwinScores

_PAGES = {
    "Split test": SplitTest,
    "Twin": TwinScores,
    "Bootstrap": Bootstrap,
    "Thinning": Thinning,
    "Rewiring": Rewiring,
}


class ValidatePanel(Pages):
    pages = _PAGES
