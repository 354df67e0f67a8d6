"""``holoqa predict``"""

import json
from pathlib import Path
from typing import Annotated

import typer

from holoqa.cli.inputs import report_left_out
from holoqa.cli.options import Data, MinScore, ModelFolder
from holoqa.cli.output import spare_inputs


def predict(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write {id: answer}.")],
    model: ModelFolder = None,
    min_score: MinScore = None,
) -> None:
    """Answer every question in a file; "" means no answer."""
    from holoqa.datasets.files import read_dataset
    from holoqa.progress import track
    from holoqa.reading import predicting
    from holoqa.reading.reader import Reader
    from holoqa.storage import replacing

    spare_inputs(out, data)
    dataset = read_dataset(data)
    reader, examples = Reader.load(model), dataset.examples + dataset.unlocated
    asked = {example.id for example in dataset.unlocated}
    report_left_out(data, dataset, [one for one in dataset.rejected if one.id not in asked])
    threshold = predicting.threshold_for(dataset.examples, min_score)
    with replacing(out) as path:
        answers = track(predicting.predict(reader, examples, threshold), "Answering", len(examples))
        path.write_text(json.dumps(dict(answers), indent=0) + "\n")
