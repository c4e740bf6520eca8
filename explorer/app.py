"""What `panel serve explorer/app.py [--args INPUT...]` runs for each browser tab."""

import sys

from explorer.engine.jobs import shared_engine
from explorer.resources import SAMPLE
from explorer.state.opening import Opening
from explorer.ui.page import TITLE, build_page

build_page(shared_engine(), Opening(sys.argv[1:] or [SAMPLE]), {}).servable(title=TITLE)
