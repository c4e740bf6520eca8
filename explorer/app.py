"""What `panel serve explorer/app.py [--args FILE]` runs for each browser tab."""

import sys

from explorer.engine.reading import reading
from explorer.resources import SAMPLE
from explorer.ui.page import TITLE, build_page

build_page(lambda: reading(sys.argv[1] if len(sys.argv) > 1 else SAMPLE), {}).servable(title=TITLE)
