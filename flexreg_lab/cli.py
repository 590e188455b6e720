"""The `flexreg` command. Each sub-command imports its work late, so that `--help` is instant."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="Flexible Regression: read the book, work its exercises, mark a class.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Report bad input and unusable files as one message, without a traceback."""
    try:
        yield
    except (ValueError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from error


@app.command()
def book(
    out: Annotated[
        Path | None, typer.Option(help="Where to put the pages.", show_default="_build/html")
    ] = None,
) -> None:
    """Build the HTML book and say where it is."""
    from flexreg_lab.teaching.book import build_book

    with plain_errors():
        index = build_book(out)
    typer.echo(f"The book is ready. Open {index.resolve().as_uri()}")


@app.command()
def lab(
    folder: Annotated[Path, typer.Argument(help="Where your work is kept.")] = Path("my-exercises"),
    launch: Annotated[bool, typer.Option(help="Open JupyterLab.")] = True,
) -> None:
    """Put the exercises in a folder, never over your own work, and open JupyterLab."""
    from flexreg_lab.teaching.lab import open_lab

    with plain_errors():
        open_lab(folder, launch=launch)


@app.command()
def release(
    solutions: Annotated[Path, typer.Argument(help="A solution notebook, or a folder of them.")],
    out: Annotated[Path, typer.Option(help="Where to put the students' notebooks.")],
    assessed: Annotated[
        bool, typer.Option("--assessed", help="Leave fixed answers out of the self-checks.")
    ] = False,
) -> None:
    """Make students' notebooks from solution notebooks."""
    from flexreg_lab.teaching import release as releasing

    with plain_errors():
        written = releasing.release(solutions, out, assessed=assessed)
    for path in written:
        typer.echo(f"Wrote {path}")
