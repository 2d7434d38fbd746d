"""Fits a model's names into Blender, which cuts long ones."""

import hashlib
from collections.abc import Collection, Iterable

#: Bytes in the name of a custom property.
LONGEST_PROPERTY_NAME = 63
#: Bytes in the name of an object. Blender allows 63 before version 5, and numbers a repeated name with four more.
LONGEST_OBJECT_NAME = 59
#: A shortened name keeps this many bytes of its start and of its end, around a digest of six digits.
_KEPT_START = 35
_KEPT_END = 20


def shortened_property_name(name: str) -> str:
    """Returns a name that fits a custom property: the name itself, or its start and end around a digest of it."""
    encoded = name.encode(errors="replace")
    if len(encoded) <= LONGEST_PROPERTY_NAME:
        return encoded.decode()
    start = encoded[:_KEPT_START].decode(errors="ignore")
    end = encoded[-_KEPT_END:].decode(errors="ignore")
    return f"{start}~{hashlib.sha256(encoded).hexdigest()[:6]}~{end}"


def property_names(names: Iterable[str], reserved: Collection[str] = ()) -> dict[str, str]:
    """Returns a distinct custom property name for each of an object's attribute names.

    None starts with an underscore, since Blender hides such properties and exports leave them out.

    Args:
        names: The attributes' full names.
        reserved: Property names that must stay free.
    """
    taken = set(reserved)
    fitted = {}
    # A name that needs no change gets the first claim to itself.
    for name in sorted(names, key=lambda name: name.startswith("_")):
        visible = name.lstrip("_") or "attribute"
        candidate = shortened_property_name(visible)
        number = 1
        while candidate in taken:
            number += 1
            candidate = shortened_property_name(f"{visible}_{number}")
        taken.add(candidate)
        fitted[name] = candidate
    return fitted
