"""Score an enrich report or a detect result against your own labels."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path


def declare(parser: ArgumentParser) -> None:
    """Adds the command's options."""
    parser.add_argument("result", type=Path, help="NAME.windows.json from enrich, or the file from detect")
    parser.add_argument("labels", type=Path, help="labelled wall regions for a report; COCO or VIA for pictures")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> int:
    """Prints the figures, and returns the exit status."""
    from ...training.evaluation.results import evaluate

    figures = evaluate(arguments.result, arguments.labels)
    if arguments.json:
        print(json.dumps(figures))
    else:
        for name, value in figures.items():
            print(f"{name:10}{value:.4g}")
    return 0
