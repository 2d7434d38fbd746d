"""Parses the command line. Each command loads its heavy modules only when it runs."""

import io
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib.metadata import version

from ..core.errors import WindowsmithError, explain
from ..core.util.process import tune_process
from .commands import capture, compare_resizers, demo, detect, doctor, enrich, evaluate, experiment, survey, train
from .options import UsageError

COMMANDS = {
    "demo": demo,
    "enrich": enrich,
    "detect": detect,
    "survey": survey,
    "capture": capture,
    "doctor": doctor,
    "evaluate": evaluate,
    "train": train,
    "experiment": experiment,
    "compare-resizers": compare_resizers,
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 when done and 1 when some input failed; a wrong call exits with 2."""
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console's encoding may lack the letters of a file's or a building's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = ArgumentParser(prog="windowsmith", description="Turns the windows painted on buildings into objects.")
    parser.add_argument("--version", action="version", version=version("windowsmith"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.declare(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    parsed = parser.parse_args(arguments)
    try:
        return int(COMMANDS[parsed.command].run(parsed))
    except UsageError as error:
        commands.choices[parsed.command].error(str(error))
    except (WindowsmithError, OSError, MemoryError) as error:
        print(f"windowsmith: {explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
