import subprocess
import sys

# Each model's defaults, taken twice, with the first one's containers changed in between.
PROGRAM = """
import sys
import bokeh.models
from bokeh.model import Model
from explorer.ui.shortcuts import take_shortcuts

if sys.argv[1:]:
    take_shortcuts()
for name, kind in sorted(vars(bokeh.models).items()):
    for turn in range(3 * (isinstance(kind, type) and issubclass(kind, Model) and "GMap" not in name)):
        model, changes = kind(), []
        values = model.properties_with_values(include_undefined=True)
        print(name, sorted((key, type(own).__name__, repr(own)[:8]) for key, own in values.items() if key != "key"))
        model.on_change("tags", lambda attr, old, new: changes.append(new))
        model.tags.append(turn)
        print(changes)
"""


def test_the_shortcuts_leave_every_bokeh_model_as_it_is():
    plain, quick = (
        subprocess.run(
            [sys.executable, "-W", "ignore", "-c", PROGRAM, *flag], capture_output=True, text=True, check=True
        ).stdout
        for flag in ([], ["quick"])
    )
    assert plain == quick and plain.count("[[2]]") > 200
