"""The `clinic` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def clinic(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Where the patients, answers and reports are kept.")],
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="The port. 0 takes any that is free.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
    sounds: Annotated[Path | None, Option(metavar="DIR", help="WAV files to play, in place of FOLDER/sounds.")] = None,
) -> None:
    """Open a page, served from this machine, to keep patients, give tests and make reports."""
    from cmcore.clinic.server import serve

    serve(folder, port, sounds, open_browser=not no_browser)
