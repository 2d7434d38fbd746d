"""The whole `enrich` command on the labelled models: accuracy, seconds by stage and peak memory.

python -m windowsmith.benchmarks.enrich [MODEL...] [--fbx] [--release FOLDER] [--paper MODEL...] [--keep DIR]

A MODEL is the name of a labelled model, such as tower_2ad3, or any model's file. A file is scored if NAME.labels.json
lies beside it. Each row is printed as soon as it is measured, and the whole tables follow at the end.
"""

import json
import shutil
import tempfile
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from ..core.formats.wavefront import write_obj
from ..core.util.paths import PACKAGE_FOLDER
from ..training.evaluation.results import evaluate
from ..training.synthetic.demo_building import generate_building
from .data import MODELS, labels_of, model_named
from .output import print_machine, print_table
from .running import CommandFailedError, Cost, measure_command


@dataclass(frozen=True, kw_only=True)
class Variant:
    """One way to run `enrich`."""

    #: It labels the rows, and names the folder of the reports that are kept.
    name: str
    options: tuple[str, ...] = ()
    checkout: Path = PACKAGE_FOLDER
    #: Added to the environment.
    variables: Mapping[str, str] = field(default_factory=dict)


DEFAULT = Variant(name="default")
WITH_FBX = Variant(name="fbx", options=("--export", "fbx"))
#: Without huge pages, `paper` spends about half its time in the kernel, getting memory for its full-size masks.
PAPER = Variant(name="paper", options=("--preset", "paper"), variables={"THP_MEM_ALLOC_ENABLE": "1"})


@dataclass(frozen=True, kw_only=True)
class Run:
    """What one variant made of one model."""

    cost: Cost
    stage_seconds: dict[str, float]
    device: str
    window_count: int
    #: The figures of `evaluate`. Empty for a model without labels.
    scores: dict[str, float]

    def cost_row(self) -> dict[str, float]:
        """Returns its totals, and then its seconds by stage."""
        totals = {"found": self.window_count, "peak GB": self.cost.peak_gigabytes, "total, s": self.cost.seconds}
        # The report does not time starting Python, loading the libraries or importing the model.
        outside_stages = self.cost.seconds - sum(self.stage_seconds.values())
        return totals | {"start-up and other": outside_stages} | self.stage_seconds


def run_enrich(model: Path, variant: Variant, keep: Path | None = None) -> Run:
    """Runs the command on a model and scores its report, of which a copy goes under the folder `keep`."""
    with tempfile.TemporaryDirectory() as output:
        arguments: list[str | Path] = ["enrich", model, "-o", output, *variant.options]
        cost = measure_command(arguments, checkout=variant.checkout, variables=variant.variables)
        [report_path] = Path(output).glob("*.windows.json")
        if keep:
            (keep / variant.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(report_path, keep / variant.name)
        report = json.loads(report_path.read_bytes())
        labels = labels_of(model)
        return Run(
            cost=cost,
            stage_seconds=report["seconds"],
            device=report["device"],
            window_count=sum(len(building["windows"]) for building in report["buildings"]),
            scores=evaluate(report_path, labels) if labels.exists() else {},
        )


def warm_up(variants: Sequence[Variant]) -> None:
    """Runs each variant on a small house, so that no timed run pays for downloads, compiling or a cold disk."""
    with tempfile.TemporaryDirectory() as folder:
        house = Path(folder, "house.obj")
        write_obj(generate_building(Path(folder), storeys=2).building, house)
        for variant in variants:
            run_enrich(house, variant)


def print_runs(name: str, runs: Mapping[Path, Run]) -> None:
    """Prints one variant's accuracy with its mean over the labelled models, and its costs."""
    scores = {model.stem: run.scores for model, run in runs.items() if run.scores}
    if scores:
        rows = list(scores.values())
        scores["mean"] = {measure: fmean(row[measure] for row in rows) for measure in rows[0] if measure != "windows"}
        print(f"Accuracy, {name}:\n")
        print_table(scores)
    devices = sorted({run.device for run in runs.values()})
    print(f"Seconds and memory, {name} ({'; '.join(devices)}):\n")
    print_table({model.stem: run.cost_row() for model, run in runs.items()})


def print_ratios(name: str, runs: Mapping[Path, Run], default_runs: Mapping[Path, Run]) -> None:
    """Prints how many times as long as the default a variant took, on each model that it ran on and on all of those."""

    def ratio_row(models: Sequence[Path]) -> dict[str, float]:
        seconds = sum(runs[model].cost.seconds for model in models)
        default_seconds = sum(default_runs[model].cost.seconds for model in models)
        return {"default, s": default_seconds, f"{name}, s": seconds, "times as long": seconds / default_seconds}

    rows = {model.stem: ratio_row([model]) for model in runs}
    rows["together"] = ratio_row(list(runs))
    print(f"The time of {name} beside the default:\n")
    # One decimal would hide the difference between 15% and 24% more.
    print_table({label: row | {"% of the default": 100 * row["times as long"]} for label, row in rows.items()})


def _checkout_at(text: str) -> Path:
    """Returns the folder if Python will import it as the package. Otherwise today's code would run in its place."""
    folder = Path(text).resolve()
    if folder.name != "windowsmith" or not (folder / "cli" / "main.py").is_file():
        raise ArgumentTypeError(f"{folder} must be a checkout of Windowsmith, in a folder that is called windowsmith")
    return folder


def _parse_arguments() -> Namespace:
    """Reads the command line."""
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", type=model_named, metavar="MODEL", help="by default all nine")
    parser.add_argument("--fbx", action="store_true", help="also time it with an FBX export")
    parser.add_argument("--release", type=_checkout_at, metavar="FOLDER", help="also run this earlier checkout")
    parser.add_argument(
        "--paper", nargs="+", type=model_named, default=[], metavar="MODEL", help="also run the paper preset on these"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the reports here, in a folder for each variant")
    return parser.parse_args()


def main() -> None:
    """Prints the tables."""
    arguments = _parse_arguments()
    variants = [DEFAULT]
    if arguments.fbx:
        variants.append(WITH_FBX)
    if arguments.release:
        variants.append(Variant(name="release", checkout=arguments.release))
    models = dict.fromkeys([*(arguments.models or MODELS), *arguments.paper])
    # A model's variants follow each other, so that a slow spell of the machine bears on them alike.
    plan = [(model, variant) for model in models for variant in variants]
    plan += [(model, PAPER) for model in arguments.paper]

    print_machine()
    warm_up(variants)
    print(f"windowsmith --help: {measure_command(['--help']).seconds:.2f} s\n", flush=True)
    runs_by_variant: dict[str, dict[Path, Run]] = {}
    for model, variant in plan:
        label = f"{model.stem}, {variant.name}"
        try:
            run = run_enrich(model, variant, arguments.keep)
        except CommandFailedError as error:
            # Only an earlier release may be unable to read a model.
            if variant.name != "release":
                raise
            print(f"{label}: skipped. {error}\n", flush=True)
            continue
        print_table({label: run.scores | run.cost_row()})
        runs_by_variant.setdefault(variant.name, {})[model] = run

    for name, runs in runs_by_variant.items():
        print_runs(name, runs)
        if name != DEFAULT.name:
            print_ratios(name, runs, runs_by_variant[DEFAULT.name])


if __name__ == "__main__":
    main()
