"""`streamreid models`."""

import json
from typing import Annotated

from typer import Argument, Option


def models(
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="Models to download now.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """List the models that can be given by name, or download some ahead of their use."""
    from streamreid.cli.results import as_text
    from streamreid.models import DETECTOR, MODELS, fetch, folder

    for name in names or ():
        fetch(name)
    listed = {name: MODELS[name] for name in names or MODELS}
    if as_json:
        rows = [
            model._asdict() | {"name": name, "state": model.state(), "files": [f._asdict() for f in model.files]}
            for name, model in listed.items()
        ]
        print(json.dumps(rows))
        return
    table = {}
    for name, model in listed.items():
        option, unit = ("--detector", "frame") if model.kind == DETECTOR else ("--model", "crop")
        table[name] = {
            "for": option,
            "licence": model.licence,
            "size": f"{sum(file.size for file in model.files) / 1e6:.1f} MB",
            "CPU time": f"{model.milliseconds:g} ms a {unit}" if model.milliseconds else "not measured",
            "state": model.state(),
        }
    print(as_text(table))
    print(f"\nThey are kept in {folder()}; STREAMREID_MODELS chooses another folder.")
    if not names:
        print("A model is downloaded when it is first used, or now by `streamreid models NAME`.")
