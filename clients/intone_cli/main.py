"""The `intone` command. Each subcommand is the function of its own name in one module."""

import sys
from importlib import import_module
from typing import Annotated

import typer

from intone.errors import IntoneError
from intone_cli.startup import loading
from intone_cli.text import complain

COMMANDS = [
    "analyze",
    "listen",
    "enroll",
    "car",
    "serve",
    "train",
    "distil",
    "evaluate",
    "features",
    "reproduce",
]


def main() -> None:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_intone)
    # Only the command that runs is imported, so that it starts quickly.
    with loading():
        for name in [name for name in COMMANDS if [name] == sys.argv[1:2]] or COMMANDS:
            app.command()(getattr(import_module(f"intone_cli.{name}"), name))
    try:
        app(prog_name="intone")
    except IntoneError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"intone {version('intone')}")
        raise typer.Exit


def _intone(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Tell how someone sounds, while they are still speaking."""
