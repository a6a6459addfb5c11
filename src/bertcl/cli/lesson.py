"""The options of the commands that train."""

from typing import Annotated, Any

import typer

from bertcl.errors import BertclError

Preset = Annotated[str | None, typer.Option(help="fast (the default), base, accurate, multilingual or paper.")]
Encoder = Annotated[
    str | None, typer.Option(metavar="NAME_OR_DIR", help="A Hugging Face encoder, in place of the preset's.")
]
Epochs = Annotated[int | None, typer.Option(min=1, help="Passes over the rows, in place of the preset's.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same model on one machine.")]
Changes = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting. May be repeated.")
]


def settings(changes: list[str] | None, epochs: int | None) -> dict[str, Any]:
    from bertcl.settings import Settings

    chosen: dict[str, Any] = {}
    for change in changes or ():
        name, equals, value = (part.strip() for part in change.partition("="))
        if not equals:
            raise BertclError(f"--set takes NAME=VALUE, as in --set batch_size=32, not {change!r}.")
        if name in ("preset", "encoder"):
            raise BertclError(f"Choose the {name} with --{name}, not with --set.")
        chosen[name] = None if value.lower() == "none" else value
    checked = Settings().change(**chosen)
    return {name: getattr(checked, name) for name in chosen} | ({"epochs": epochs} if epochs else {})
