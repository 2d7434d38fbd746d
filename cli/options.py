"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import TypeVar

from ..core.errors import InputError
from ..core.settings import Declared, Folders, Settings

Group = TypeVar("Group", bound=Declared)


class UsageError(Exception):
    """The call itself is wrong, whatever the files hold. The command then exits with 2."""


def at_least(lowest: int) -> Callable[[str], int]:
    """Returns an argparse `type` for a whole number of `lowest` or more."""

    # argparse puts this function's name into its message: "invalid number value".
    def number(text: str) -> int:
        value = int(text)
        if value < lowest:
            raise ArgumentTypeError(f"must be {lowest} or more")
        return value

    return number


def add_inputs(parser: ArgumentParser, what: str) -> None:
    """Adds the input files, which the help calls `what`, and the output folder."""
    parser.add_argument("inputs", type=Path, nargs="+", metavar=what, help="a file, or a folder of them")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="folder for the results")


def add_resizers(parser: ArgumentParser, default: Sequence[str]) -> None:
    """Adds --resizers, which takes several of the values of the `resizer` setting."""
    options = {name: option for name, _, option in Settings.options()}
    choices = options["resizer"].choices
    parser.add_argument("--resizers", nargs="+", choices=choices, default=default, help=f"default: {' '.join(default)}")


def add_settings(parser: ArgumentParser, only: Container[str] | None = None, group: type[Declared] = Settings) -> None:
    """Adds an option for each setting of a group, or for `only` those named."""
    for name, default, option in group.options():
        if only is not None and name not in only:
            continue
        # argparse takes a lone percent sign for a placeholder.
        explanation = option.help.replace("%", "%%")
        if isinstance(default, bool):
            parser.add_argument(f"--{name}", action="store_true", help=explanation)
        else:
            parser.add_argument(
                f"--{name}",
                type=type(default),
                default=default,
                choices=option.choices,
                help=f"{explanation} (default: {default})" if default != "" else explanation,
            )


def add_machine_options(parser: ArgumentParser) -> None:
    """Adds the options that say where the networks' files lie."""
    defaults = Folders()
    parser.add_argument(
        "--models", type=Path, default=defaults.models, metavar="DIR", help="folder of downloaded models"
    )
    parser.add_argument(
        "--weights",
        type=Path,
        default=defaults.weights,
        metavar="DIR",
        help="folder of prompter, EDSR and verifier weights (default: the shipped ones)",
    )
    parser.add_argument(
        "--sr-models",
        type=Path,
        default=defaults.super_resolution,
        metavar="DIR",
        help="folder of the published ESPCN, FSRCNN and LapSRN files",
    )


def folders_from(arguments: Namespace) -> Folders:
    """Reads the options that `add_machine_options` added."""
    return Folders(models=arguments.models, weights=arguments.weights, super_resolution=arguments.sr_models)


def settings_from(arguments: Namespace, group: type[Group]) -> Group:
    """Reads the options that `add_settings` added. A value out of its range makes the call a wrong one."""
    try:
        return group.read_from(arguments)
    except InputError as error:
        raise UsageError(str(error)) from error
