"""The options that say where a batch runs, and whether it skips what is up to date."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass

from ..options import at_least


@dataclass(frozen=True, kw_only=True)
class ClusterOptions:
    """Where tasks run. At most one field is set; with neither, they run in the command's own process."""

    #: How many Dask workers to start on this machine.
    workers: int | None = None
    #: The address of the user's own Dask scheduler.
    scheduler: str | None = None


NO_CLUSTER = ClusterOptions()


def add_cluster_options(parser: ArgumentParser) -> None:
    """Adds --workers, --scheduler and --again."""
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=at_least(1), metavar="N", help="work on N files at once, on this machine")
    where.add_argument("--scheduler", metavar="ADDRESS", help="work on the Dask cluster at this address")
    parser.add_argument("--again", action="store_true", help="also do the inputs whose results are up to date")


def cluster_from(arguments: Namespace) -> ClusterOptions:
    """Reads the options that `add_cluster_options` added."""
    return ClusterOptions(workers=arguments.workers, scheduler=arguments.scheduler or None)
