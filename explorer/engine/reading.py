"""The root of every analysis: the stage that reads the data."""

from pathlib import Path

from explorer.core.errors import Refusal
from explorer.engine.stage import Stage
from explorer.io.dataset import Dataset


def reading(path: str | Path) -> Stage[Dataset]:
    """A file that was read before and has not changed since is mapped from the cache."""
    file = Path(path).expanduser().resolve()
    try:
        status = file.stat()
    except OSError as error:
        raise Refusal(f"{path} cannot be opened: {error.strerror}.") from error

    def read() -> Dataset:
        from explorer.io.read import read_file  # slow to import, and not needed for cached data

        return read_file(file)

    stamp = str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return Stage("Reading the data", read, settings=stamp, on_disk=True)
