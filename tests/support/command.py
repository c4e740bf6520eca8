"""The installed command, as a script would call it."""

import os
import subprocess
import sysconfig
from pathlib import Path

SCRIPTS = Path(sysconfig.get_path("scripts"))
COMMAND = SCRIPTS / "cluster-microscope"


def command(*args, **environment):
    settings = {f"CLUSTER_MICROSCOPE_{name}": str(value) for name, value in environment.items()}
    return subprocess.run(
        [COMMAND, *map(str, args)], env=os.environ | settings, capture_output=True, text=True, timeout=300
    )
