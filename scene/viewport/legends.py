"""The colours in which the viewport and the Survey panel show each class of facade."""

from dataclasses import dataclass

from ...core.survey.facade import CURTAIN_WALL, OTHER, REPEATED_SINGLE, Facade


@dataclass(frozen=True)
class LegendEntry:
    """One class of facade, as the legend shows it."""

    label: str
    rgb: tuple[float, float, float]


#: For a facade that is unreadable, or has not been searched.
NOT_MEASURED = LegendEntry("Not measured", (0.5, 0.5, 0.5))
#: By `Facade.ratio_class`.
RATIO_LEGEND = {
    25: LegendEntry("Up to 25%", (0.99, 0.9, 0.15)),
    50: LegendEntry("Up to 50%", (0.2, 0.72, 0.47)),
    75: LegendEntry("Up to 75%", (0.19, 0.41, 0.56)),
    100: LegendEntry("Up to 100%", (0.4, 0.05, 0.5)),
    None: NOT_MEASURED,
}
#: By `Facade.facade_type`.
TYPE_LEGEND = {
    CURTAIN_WALL: LegendEntry("Curtain wall", (0.1, 0.45, 0.9)),
    REPEATED_SINGLE: LegendEntry("Repeated single", (0.2, 0.72, 0.47)),
    OTHER: LegendEntry("Other", (0.95, 0.6, 0.1)),
    None: NOT_MEASURED,
}
#: The entries for each value of the scene's `colouring` property.
LEGENDS = {"none": [], "ratio": list(RATIO_LEGEND.values()), "type": list(TYPE_LEGEND.values())}


def legend_entry(facade: Facade, colouring: str) -> LegendEntry:
    """Returns a facade's class when facades are coloured by "ratio" or by "type"."""
    if colouring == "ratio":
        return RATIO_LEGEND[facade.ratio_class]
    return TYPE_LEGEND[facade.facade_type]
