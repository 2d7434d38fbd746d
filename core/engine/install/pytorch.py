"""Installs PyTorch by a machine's plan. The engine and `scripts/set_up.py` both do it this way."""

from collections.abc import Callable, Sequence

from ...errors import InstallCommandError
from .environment import Environment
from .plans import TORCH_PINS, TorchSource

#: pip's options for an index that a firewall may block. It gives up within half a minute, and not after several.
_GIVE_UP_EARLY = ("--retries", "1", "--timeout", "15")


def install_pytorch(
    environment: Environment, plan: Sequence[TorchSource], pip_install: Callable[[list[str], TorchSource], None]
) -> None:
    """Installs PyTorch from the first source that works, and replaces a build that the plan does not have.

    Args:
        pip_install: Runs `pip install` with the arguments that it is given, or raises `InstallCommandError`.
    """
    # To pip, every build satisfies the same pin. It downloads the new one in full before it removes the old.
    is_wrong_build = environment.has_other_torch_than({source.cuda for source in plan})
    for source in plan:
        arguments = list(TORCH_PINS)
        if is_wrong_build:
            arguments.append("--force-reinstall")
        if source.index:
            arguments += ["--index-url", source.index, *_GIVE_UP_EARLY]
        try:
            pip_install(arguments, source)
        except InstallCommandError:
            if source is plan[-1]:
                raise
        else:
            return
