"""What a training step costs through the command, and so how long each network's default run takes.

python -m windowsmith.benchmarks.training [--only NETWORK...]
"""

import tempfile
from argparse import ArgumentParser
from dataclasses import dataclass

from ..cli.commands.train import DEFAULT_STEPS
from .data import AERIAL, PHOTOS
from .output import print_machine, print_table
from .running import Cost, measure_command


@dataclass(frozen=True, kw_only=True)
class StepCounts:
    """The lengths of two short runs, whose difference leaves the start out."""

    short: int
    long: int


STEP_COUNTS = {
    "prompter": StepCounts(short=5, long=45),
    "edsr": StepCounts(short=20, long=420),
    "verifier": StepCounts(short=5, long=25),
    "facades": StepCounts(short=5, long=45),
}


def train(network: str, steps: int) -> Cost:
    """Trains a network for so many steps, and throws its weights away."""
    with tempfile.TemporaryDirectory() as output:
        return measure_command(
            ["train", network, "--photos", PHOTOS, "--aerial", AERIAL, "-o", output, "--steps", str(steps)]
        )


def training_costs(network: str, counts: StepCounts) -> dict[str, float]:
    """Returns the seconds of a network's start and of one step, and what follows from them for its default run."""
    short_run = train(network, counts.short)
    long_run = train(network, counts.long)
    step_seconds = (long_run.seconds - short_run.seconds) / (counts.long - counts.short)
    start_seconds = short_run.seconds - counts.short * step_seconds
    return {
        "start, s": start_seconds,
        "a step, s": step_seconds,
        "default run, estimated minutes": (start_seconds + DEFAULT_STEPS[network] * step_seconds) / 60,
        "peak GB": long_run.peak_gigabytes,
    }


def main() -> None:
    """Prints the table."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=STEP_COUNTS, default=list(STEP_COUNTS))
    networks = parser.parse_args().only
    print_machine()
    print_table({network: training_costs(network, STEP_COUNTS[network]) for network in networks})


if __name__ == "__main__":
    main()
