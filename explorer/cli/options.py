"""Flags, derived from the steps' declarations."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from explorer.engine.settings import OPTIONS
from explorer.io.choices import Choices

F = TypeVar("F", bound=Callable[..., Any])


def analysis_options(command: F) -> F:
    """Add a flag for each option. One that is not given arrives as None."""
    for name, declared in reversed((OPTIONS | Choices.settings()).items()):
        flag = name.replace("_", "-")
        text = declared.help if declared.default in (None, ()) else f"{declared.help}  [default: {declared.default}]"
        if declared.kind is bool:
            command = click.option(f"--{flag}/--no-{flag}", default=None, help=text)(command)
        elif declared.kind is tuple:
            command = click.option(f"--{flag}", multiple=True, help=f"{text} May be repeated.")(command)
        else:
            kind = click.Choice(list(declared.choices), case_sensitive=False) if declared.choices else declared.kind
            command = click.option(f"--{flag}", type=kind, help=text)(command)
    return command


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())}
