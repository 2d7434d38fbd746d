"""`windowsmith detect` on the street photographs of one split, as published."""

import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

from ..cli.main import main as windowsmith
from ..core.formats.labels import read_labels
from ..training.evaluation.results import evaluate
from .data import PHOTOS
from .output import print_machine, print_table


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("val", "test"), default="test")
    split = parser.parse_args().split
    print_machine()
    # The other half of the data set has boxes derived from masks, which are less exact.
    paths = [str(p.path) for p in read_labels(PHOTOS) if p.split == split and p.path.name.startswith("cmp_b")]
    with tempfile.TemporaryDirectory() as folder:
        result, start = Path(folder, "result.json"), time.perf_counter()
        windowsmith(["detect", *paths, "-o", str(result)])
        seconds = (time.perf_counter() - start) / len(paths)
        print_table({f"{len(paths)} pictures": evaluate(result, PHOTOS) | {"seconds each": seconds}})


if __name__ == "__main__":
    main()
