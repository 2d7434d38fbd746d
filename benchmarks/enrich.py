"""The whole `enrich` command on the labelled models: score, time by stage and peak memory, beside `paper`."""

import json
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from ..training.evaluation.results import evaluate
from .data import MODELS, labels_of, wall_images
from .output import print_machine, print_table
from .running import measured


def run(model: Path, *options: str) -> tuple[dict[str, float], dict[str, float]]:
    """The score, and the seconds and gigabytes."""
    with tempfile.TemporaryDirectory() as folder:
        total, peak = measured("enrich", model, "-o", folder, *options)
        path = Path(folder, f"{model.stem}.windows.json")
        report = json.loads(path.read_bytes())
        cost = {"start-up": total - sum(report["seconds"].values()), **report["seconds"], "total": total}
        count = sum(len(building["windows"]) for building in report["buildings"])
        print(f"{model.name} {' '.join(options[:2])}: {report['device']}", file=sys.stderr)
        return evaluate(path, labels_of(model)), cost | {"peak GB": peak, "windows found": count}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--paper",
        choices=("none", "sample", "all"),
        default="sample",
        help="sample runs it on the models that have a single texture, and scales the quickest by the others' textures",
    )
    paper = parser.parse_args().paper
    print_machine()
    print(f"windowsmith --help: {measured('--help')[0]:.2f} s\n")
    results = {model.stem: run(model) for model in MODELS}
    scores = {name: score for name, (score, _) in results.items()}
    scores["mean"] = {key: float(np.mean([row[key] for row in scores.values()])) for key in scores["berlin"]}
    costs = {name: cost for name, (_, cost) in results.items()}
    costs |= {f"{model.stem}, with an FBX": run(model, "--export", "fbx")[1] for model in MODELS}
    ratios = {}
    if paper != "none":
        counts, per_texture = {model: len(wall_images(model)) for model in MODELS}, []
        for model in (model for model in MODELS if paper == "all" or counts[model] == 1):
            scores[f"{model.stem}, paper"], costs[f"{model.stem}, paper"] = run(model, "--preset", "paper")
            per_texture.append(costs[f"{model.stem}, paper"]["sam2"] / counts[model])
        for model in MODELS:
            ran = costs.get(f"{model.stem}, paper")
            seconds = ran["total"] if ran else min(per_texture) * counts[model]
            row = {"textures": counts[model], "paper, s": seconds, "times faster": seconds / costs[model.stem]["total"]}
            ratios[model.stem + ("" if ran else " (estimated)")] = row
    for table in filter(None, (scores, costs, ratios)):
        print_table(table)


if __name__ == "__main__":
    main()
