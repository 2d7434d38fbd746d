"""Searches and surveys one group of a city's buildings, apart from all others."""

from dataclasses import dataclass

from ..city.groups import Group
from ..city.model import City
from ..settings import Folders, Settings
from ..survey.facade import Facade
from ..util.progress import Progress
from .city import Wanted, enrich_groups
from .search_city import CityFinder, CityTally


@dataclass(frozen=True, kw_only=True)
class SurveyedGroup:
    """The facades of a group, and what there is to tell of its search."""

    facades: list[Facade]
    tally: CityTally
    #: What ran the networks; empty if nothing had to.
    device: str


def survey_group(city: City, group: Group, settings: Settings, folders: Folders, progress: Progress) -> SurveyedGroup:
    """Returns a group's facades. `progress` is that of the whole city."""
    finder = CityFinder(settings, folders)
    wanted = Wanted(facades=True, settings=settings, folders=folders)
    results = enrich_groups(city, [group], finder, wanted, progress)
    return SurveyedGroup(facades=list(results.facades()), tally=finder.tally, device=finder.device)
