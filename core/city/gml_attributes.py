"""Reads the attributes of a CityGML feature."""

import math

from .gml_names import Element, name_of
from .model import Attributes

_NUMERIC_PROPERTIES = ("measuredHeight", "storeysAboveGround")
_NUMERIC_GENERICS = ("int", "double", "measure")


def attributes_of(feature: Element) -> Attributes:
    """Returns a feature's plain properties and its generic attributes, also those within sets."""
    attributes: Attributes = {}
    for child in feature:
        name = name_of(child)
        text = (child.text or "").strip()
        if name and text and len(child) == 0:
            attributes[name] = _as_number(text) if name in _NUMERIC_PROPERTIES else text
        elif name.endswith(("Attribute", "AttributeSet")):
            attributes.update(_generic_attributes(child))
    return attributes


def _generic_attributes(holder: Element) -> Attributes:
    """Returns the values below a generic attribute or a set of them, by their names."""
    attributes: Attributes = {}
    for value in holder.iter("{*}value"):
        attribute = value.getparent()
        name = attribute.get("name") or attribute.findtext("{*}name") or name_of(holder)
        text = value.text or ""
        is_numeric = name_of(attribute).lower().startswith(_NUMERIC_GENERICS)
        attributes[name] = _as_number(text) if is_numeric else text
    return attributes


def _as_number(text: str) -> int | float | str:
    """Returns the finite number that a text holds, or else the text."""
    try:
        number = int(text) if text.strip().isdigit() else float(text)
        return number if math.isfinite(number) else text
    except (ValueError, OverflowError):
        return text
