"""Store the stem of each word in the bundled vocabulary."""

from pathlib import Path

import numpy as np
import typer

from holoqa.text.features import STEMS_FILE, stem_number
from holoqa.vectors.table import N_RESERVED, bundled_vectors


def main(out: Path) -> None:
    """Write a number for each row of the vector table into the folder OUT."""
    numbers = [0] * N_RESERVED + [stem_number(word) for word in bundled_vectors().words]
    np.save(out / STEMS_FILE, np.array(numbers, np.uint32))


if __name__ == "__main__":
    typer.run(main)
