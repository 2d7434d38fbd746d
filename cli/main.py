"""Parses the command line. Each command loads its heavy modules only when it runs."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib.metadata import version

from ..core.errors import WindowsmithError, explain
from ..core.util.process import tune_process
from .commands import capture, compare_resizers, demo, detect, doctor, enrich, evaluate, experiment, survey, train
from .console import print_any_name
from .interrupts import honour_ctrl_c
from .options import UsageError

#: Each module has `declare(parser)` and `run(arguments)`, and its docstring is the command's help.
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
EXIT_FAILED = 1
#: As shells report a program that Ctrl+C ended: 128 plus the number of SIGINT.
EXIT_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command. Returns 0 when done, 1 when some input failed and 130 after Ctrl+C; a wrong call exits with 2."""
    tune_process()
    print_any_name()
    parser = ArgumentParser(prog="windowsmith", description="Turns the windows painted on buildings into objects.")
    parser.add_argument("--version", action="version", version=version("windowsmith"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command_parser = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.declare(command_parser)
    parsed = parser.parse_args(arguments)
    try:
        with honour_ctrl_c():
            return int(COMMANDS[parsed.command].run(parsed))
    except UsageError as error:
        commands.choices[parsed.command].error(str(error))
    except (WindowsmithError, OSError, MemoryError) as error:
        print(f"windowsmith: {explain(error)}", file=sys.stderr)
        return EXIT_FAILED
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
