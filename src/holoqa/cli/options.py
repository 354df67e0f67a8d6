"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[
    Path, typer.Argument(help="Questions: SQuAD, JSON Lines, MRQA, Label Studio, CSV or TSV.")
]
ModelFolder = Annotated[
    Path | None,
    typer.Option("--model", metavar="DIR", help="A trained model, instead of the bundled one."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
MinScore = Annotated[
    float | None,
    typer.Option(help="Leave out answers that score less; 0 always answers.", min=0, max=1),
]
