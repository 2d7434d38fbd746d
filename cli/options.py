"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import TypeVar

from ..core.errors import InputError
from ..core.settings import Declared, Folders, Settings

Group = TypeVar("Group", bound=Declared)


class UsageError(Exception):
    """The call itself is wrong, whatever the files hold."""


def at_least(lowest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < lowest:
            raise ArgumentTypeError(f"must be {lowest} or more")
        return int(text)

    return number


def add_inputs(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("inputs", type=Path, nargs="+", metavar=what, help="a file, or a folder of them")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")


def add_resizers(parser: ArgumentParser, default: Sequence[str]) -> None:
    choices = next(option.choices for name, _, option in Settings.options() if name == "resizer")
    parser.add_argument("--resizers", nargs="+", choices=choices, default=default, help=f"default: {' '.join(default)}")


def add_settings(parser: ArgumentParser, only: Container[str] | None = None, group: type[Declared] = Settings) -> None:
    for name, default, option in group.options():
        if only is not None and name not in only:
            continue
        if isinstance(default, bool):
            parser.add_argument(f"--{name}", action="store_true", help=option.help)
        else:
            explanation = f"{option.help} (default: {default})"
            parser.add_argument(
                f"--{name}", type=type(default), default=default, choices=option.choices, help=explanation
            )


def add_machine_options(parser: ArgumentParser) -> None:
    usual = Folders()
    for flag, default, explanation in (
        ("--models", usual.models, "folder of downloaded models"),
        ("--weights", usual.weights, "folder of prompter, EDSR and verifier weights (default: the shipped ones)"),
        ("--sr-models", usual.super_resolution, "folder of the published ESPCN, FSRCNN and LapSRN files"),
    ):
        parser.add_argument(flag, type=Path, default=default, metavar="DIR", help=explanation)


def folders_from(arguments: Namespace) -> Folders:
    return Folders(arguments.models, arguments.weights, arguments.sr_models)


def settings_from(arguments: Namespace, group: type[Group]) -> Group:
    try:
        return group.read_from(arguments)
    except InputError as error:
        raise UsageError(str(error)) from error
