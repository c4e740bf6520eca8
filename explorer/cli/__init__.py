"""The command line."""

import gc


def start() -> None:
    """The `cluster-microscope` command."""
    # Imports make a million objects that live for ever. Collecting among them is a fifth of a short run.
    gc.set_threshold(200_000)
    from explorer.cli.main import main

    try:
        main()
    finally:
        gc.freeze()
