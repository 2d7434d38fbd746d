"""Finds the coordinate reference system that a city model names."""

import re
from contextlib import suppress

import pyproj
from pyproj.exceptions import CRSError

#: The German surveying authorities (AdV) have their own names, which PROJ does not know. These are the EPSG codes of
#: the same systems, with the same order of axes.
_ADV_CODES = {
    "ETRS89_UTM31": 25831,
    "ETRS89_UTM32": 25832,
    "ETRS89_UTM33": 25833,
    "ETRS89_LAT-LON": 4258,
    "ETRS89_LAT-LON-H": 4937,
    "ETRS89_X-Y-Z": 4936,
    "DE_DHDN_3GK2": 5676,
    "DE_DHDN_3GK3": 5677,
    "DE_DHDN_3GK4": 5678,
    "DE_DHDN_3GK5": 5679,
    "DE_42-83_3GK3": 5673,
    "DE_42-83_3GK4": 5674,
    "DE_42-83_3GK5": 5675,
    "DE_PD-83_3GK3": 5666,
    "DE_PD-83_3GK4": 5667,
    "DE_RD-83_3GK4": 5668,
    "DE_RD-83_3GK5": 5669,
    "DE_DHDN_SOLDNER-BERLIN": 3068,
}
#: Some German states write the UTM zone before the easting, as in 32458900. EPSG counts that as another system.
_CODES_WITH_ZONE = {25831: 5649, 25832: 4647, 25833: 5650}
_SMALLEST_EASTING_WITH_ZONE = 31e6


def is_adv_name(name: str) -> bool:
    """Returns whether a name is one such as `urn:adv:crs:ETRS89_UTM32*DE_DHHN2016_NH`."""
    return "adv:crs:" in name.lower()


def _adv_code(name: str, easting: float) -> int | None:
    """Returns the EPSG code of an AdV name's horizontal system."""
    horizontal = name.upper().partition("ADV:CRS:")[2].partition("*")[0].strip()
    # A name may go on with a state's own realisation, as in DE_DHDN_3GK3_BW100.
    matches = [known for known in _ADV_CODES if horizontal == known or horizontal.startswith(f"{known}_")]
    if not matches:
        return None
    code = _ADV_CODES[matches[0]]
    if easting > _SMALLEST_EASTING_WITH_ZONE:
        return _CODES_WITH_ZONE.get(code, code)
    return code


def system_named(name: str, easting: float = 0) -> pyproj.CRS | None:
    """Returns the system that a file's name for it stands for, or None if it is not known.

    Args:
        easting: The first coordinate of any point of the file.
    """
    if is_adv_name(name):
        code = _adv_code(name, easting)
        return pyproj.CRS.from_epsg(code) if code else None
    with suppress(CRSError):
        return pyproj.CRS(name)
    # A name that PROJ refuses often still holds a code, perhaps after the version of the register.
    if match := re.search(r"epsg\D+(?:\d+(?:\.\d+)*[:/])?(\d{4,5})", name, re.IGNORECASE):
        with suppress(CRSError):
            return pyproj.CRS.from_epsg(match[1])
    return None


def horizontal_part(crs: pyproj.CRS) -> pyproj.CRS:
    """Returns a system without the height system that may be joined to it."""
    return crs.sub_crs_list[0] if crs.is_compound else crs


def epsg_code(crs: pyproj.CRS) -> int | None:
    """Returns a system's code, or that of its horizontal part if the pair with its heights has none."""
    return crs.to_epsg() or horizontal_part(crs).to_epsg()
