"""``holoqa download``"""

import click


@click.command()
@click.argument("name", help="squad or glove.")
def download(name: str) -> None:
    """Fetch SQuAD 1.1 or GloVe 840B into the cache, and print where it is."""
    from holoqa.datasets import downloads

    print(downloads.download(name))
