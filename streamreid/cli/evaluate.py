"""`streamreid evaluate`: accuracy on labelled crops."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from streamreid import registry
from streamreid.cli import model_options
from streamreid.errors import InputError

evaluate = typer.Typer(help="Measure accuracy on labelled crops.", no_args_is_help=True)

Data = Annotated[Path, typer.Argument(help="A folder or zip of crops named PERSON_cCAMERA_FRAME.jpg, or the like.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Plot = Annotated[Path | None, typer.Option(help="Draw the curves into this .png, .svg or .pdf file.")]
_BAGS = "Bag-of-features methods only"


@evaluate.command()
def cmc(
    data: Data,
    method: Annotated[
        str, typer.Option(help="An extractor, for which a metric is learned, or a ranker such as ranksvm.")
    ] = "default",
    gallery_size: Annotated[
        int | None, typer.Option(help="Test people in each trial; the rest are for training.", show_default="half")
    ] = None,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """How often the true match is among the first 1, 5, 10 and 20 of a gallery: percent, over ten trials."""
    from streamreid.evaluation.cmc import run

    _print(run(data, method, gallery_size, plot), as_json)


@evaluate.command("open-set")
def open_set(
    data: Data,
    method: Annotated[str, typer.Option(help="An extractor, as NAME or NAME:ARGUMENT.")] = "default",
    model: model_options.Model = None,
    as_json: AsJson = False,
    plot: Plot = None,
    frames: Annotated[bool, typer.Option("--frames", help="Decide each frame alone.", rich_help_panel=_BAGS)] = False,
    normalise: Annotated[bool, typer.Option(help="Normalise each frame's scores.", rich_help_panel=_BAGS)] = True,
    approximate: Annotated[
        bool, typer.Option("--approximate", help="Search for neighbours approximately.", rich_help_panel=_BAGS)
    ] = False,
) -> None:
    """How well tracks are recognised when half the people are unknown: percent, at the equal error rate."""
    from streamreid.evaluation.open_set import run

    _print(run(data, method, model, plot, frames=frames, normalise=normalise, approximate=approximate), as_json)


@evaluate.command()
def paper(
    name: Annotated[str, typer.Argument(help="baeuml (local features) or liu (feature importance).")],
    data: Annotated[list[Path], typer.Argument(help="Folders or zips of crops.")],
    out: Annotated[Path, typer.Option(help="The folder for the pictures and NAME.json.")],
    as_json: AsJson = False,
) -> None:
    """Redraw a paper's figures and tables on your crop sets."""
    reproduce = registry.load("papers", name)
    try:
        out.mkdir(parents=True, exist_ok=True)
        result = reproduce(data, out)
        _print(result, as_json)
        (out / f"{name}.json").write_text(json.dumps(result, indent=1) + "\n")
    except OSError as error:
        raise InputError(f"cannot write into {out}: {error.strerror or error}") from error
    typer.echo(f"The pictures and {name}.json are in {out}", err=True)


def _print(result: dict[str, Any], as_json: bool) -> None:
    from streamreid.cli.results import as_text

    typer.echo(json.dumps(result) if as_json else as_text(result))
