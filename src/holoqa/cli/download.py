"""``holoqa download``"""

from typing import Annotated

import typer


def download(name: Annotated[str, typer.Argument(help="squad or glove.")]) -> None:
    """Fetch SQuAD 1.1 or GloVe 840B into the cache, and print where it is."""
    from holoqa.datasets import downloads

    print(downloads.download(name))
