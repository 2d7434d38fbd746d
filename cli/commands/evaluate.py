"""Score an enrich report or a detect result against your own labels."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("result", type=Path, help="NAME.windows.json from enrich, or the file from detect")
    parser.add_argument("labels", type=Path, help="labelled wall regions for a report; COCO or VIA for pictures")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> int:
    from ...training.evaluation.scoring import evaluate

    figures = evaluate(arguments.result, arguments.labels)
    print(
        json.dumps(figures) if arguments.json else "\n".join(f"{name:10}{value:.4g}" for name, value in figures.items())
    )
    return 0
