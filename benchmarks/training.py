"""What a training step costs through the command, and so how long each network's default run takes."""

import tempfile

from ..cli.commands.train import DEFAULT_STEPS
from .data import AERIAL, PHOTOS
from .output import print_machine, print_table
from .running import measured

#: Two runs of each, so that their difference leaves the start out.
SHORT_RUNS = {"prompter": (5, 45), "edsr": (20, 420), "verifier": (5, 25), "facades": (5, 45)}


def main() -> None:
    print_machine()
    rows = {}
    for name, (few, more) in SHORT_RUNS.items():
        with tempfile.TemporaryDirectory() as folder:
            command = "train", name, "--photos", PHOTOS, "--aerial", AERIAL, "-o", folder, "--steps"
            (short, _), (long, peak) = (measured(*command, steps) for steps in (few, more))
        step = (long - short) / (more - few)
        start = short - few * step
        minutes = (start + DEFAULT_STEPS[name] * step) / 60
        rows[name] = {"start, s": start, "a step, s": step, "default run, estimated minutes": minutes, "peak GB": peak}
    print_table(rows)


if __name__ == "__main__":
    main()
