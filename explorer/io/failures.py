"""Turns whatever goes wrong with a file into a message that names it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from explorer.core.errors import Refusal


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """The format libraries raise errors of every kind for a broken file."""
    try:
        _check_start(path)
        yield
    except Refusal as refusal:
        raise Refusal(f"{path.name}: {refusal}") from refusal
    except UnicodeDecodeError as error:
        raise Refusal(f"{path.name}: It is not UTF-8 text. If it is a table, save it as “CSV UTF-8”.") from error
    except (PermissionError, FileNotFoundError) as error:
        raise Refusal(f"{path.name} cannot be opened: {error.strerror}.") from error
    except MemoryError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise Refusal(f"{path.name} is damaged or incomplete ({cause}). Download or save it again.") from error


def _check_start(path: Path) -> None:
    if path.is_dir():
        return
    if not path.is_file():
        path.stat()
        raise Refusal("It is not a plain file. Save it as one.")
    with path.open("rb") as file:
        start = file.read(200)
    if not start:
        raise Refusal("The file is empty (0 bytes). Download or save it again.")
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise Refusal("It is a web page (HTML), not data. The download may have needed a login; try it again.")
