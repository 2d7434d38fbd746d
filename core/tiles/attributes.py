"""Reads the attributes of a tile's features: from a batch table in version 1.0, and a property table in 1.1."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ..formats.addresses import local_file
from ..formats.checked_json import (
    JsonObject,
    array_of,
    count_in,
    entry_of,
    item_at,
    member,
    numbers_in,
    object_in,
    parse_object,
)
from ..formats.gltf_container import METADATA
from ..formats.gltf_data import WIDTHS, Gltf, Numbers, read_numbers
from ..util.names import valid_text
from .files import read_tile_file

#: Each attribute's name -> its value for each feature. None stands for no value.
Table: TypeAlias = dict[str, Sequence[object]]

#: The names that tilers give to a building's id, in lower case and without punctuation. The best come first.
_ID_NAMES = ("gmlid", "buildingid", "identificatie", "globalid", "uuid", "guid", "id", "objectid", "elementid", "name")
_BATCH_TYPES = {
    "BYTE": "<i1",
    "UNSIGNED_BYTE": "<u1",
    "SHORT": "<i2",
    "UNSIGNED_SHORT": "<u2",
    "INT": "<i4",
    "UNSIGNED_INT": "<u4",
    "FLOAT": "<f4",
    "DOUBLE": "<f8",
}
_PROPERTY_TYPES = {
    name.upper(): name
    for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64")
}


def _as_values(numbers: Numbers) -> list[object]:
    """Returns (n, width) numbers as a number for each feature, or as a list for each if there are several."""
    return numbers[:, 0].tolist() if numbers.shape[1] == 1 else numbers.tolist()


def batch_table(header: JsonObject, data: bytes, count: int) -> Table:
    """Returns the columns of a b3dm's batch table, given the number of its features."""
    table: Table = {}
    for name, column in header.items():
        if isinstance(column, list):
            table[name] = column
        elif isinstance(column, dict) and "byteOffset" in column:
            dtype = _BATCH_TYPES.get(member(column, "componentType", ""))
            shape = count, WIDTHS.get(member(column, "type", ""), 0)
            table[name] = _as_values(read_numbers(data, dtype, shape, count_in(column, "byteOffset")))
    return table


def property_table(gltf: Gltf, index: int, path: Path) -> Table:
    """Returns the columns of one of a model's property tables, except for those that hold arrays.

    Args:
        path: The file that holds the model.
    """
    metadata = object_in(gltf.model, "extensions", METADATA)
    schema = object_in(metadata, "schema")
    if uri := member(metadata, "schemaUri", ""):
        gltf.sources.append(local_file(uri, path))
        schema = parse_object(read_tile_file(gltf.sources[-1]))
    stored = entry_of(metadata, "propertyTables", index)
    definitions = object_in(schema, "classes", member(stored, "class", ""), "properties")
    table: Table = {}
    for name in object_in(stored, "properties"):
        column = object_in(definitions, name) | object_in(stored, "properties", name)
        if not column.get("array"):
            table[name] = _property_values(gltf, column, count_in(stored, "count"), schema)
    return table


def _property_values(gltf: Gltf, column: JsonObject, count: int, schema: JsonObject) -> Sequence[object]:
    """Returns one property of each feature. `column` holds both its definition and where it is stored."""
    data = item_at(gltf.views, column.get("values"))
    kind = member(column, "type", "")
    if kind == "BOOLEAN":
        return np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")[:count].astype(bool).tolist()
    stored: Sequence[object]
    values: Sequence[object]
    if kind == "STRING":
        offset_type = _PROPERTY_TYPES.get(member(column, "stringOffsetType", "UINT32"))
        offsets = read_numbers(item_at(gltf.views, column.get("stringOffsets")), offset_type, (count + 1, 1))
        stored = [data[start:end].decode(errors="replace") for start, end in itertools.pairwise(offsets[:, 0].tolist())]
        values = stored
    elif kind == "ENUM":
        enum = object_in(schema, "enums", member(column, "enumType", ""))
        names = {member(entry, "value", 0): entry.get("name") for entry in array_of(dict, enum, "values")}
        codes = read_numbers(data, _PROPERTY_TYPES.get(member(enum, "valueType", "UINT16")), (count, 1))
        stored = [names.get(code) for code in codes[:, 0].tolist()]
        values = stored
    else:
        dtype = _PROPERTY_TYPES.get(member(column, "componentType", ""))
        numbers = read_numbers(data, dtype, (count, WIDTHS.get(kind, 0)))
        stored = _as_values(numbers)
        values = _as_values(_scaled(numbers, column))
    no_data = column.get("noData")
    return [column.get("default") if raw == no_data else value for raw, value in zip(stored, values, strict=True)]


def _scaled(numbers: Numbers, column: JsonObject) -> Numbers:
    """Returns stored numbers after the normalisation, the scale and the offset that their property has."""
    if column.get("normalized") and np.issubdtype(numbers.dtype, np.integer):
        numbers = np.maximum(numbers / np.iinfo(numbers.dtype).max, -1)
    if "scale" not in column and "offset" not in column:
        return numbers
    ones = np.ones(numbers.shape[1]).squeeze()
    return numbers * numbers_in(column, "scale", ones) + numbers_in(column, "offset", 0 * ones)


def attributes_of(table: Table, feature: int) -> dict[str, object]:
    """Returns the attributes for which a feature has a value that JSON can hold."""
    attributes = {}
    for name, column in table.items():
        value = column[feature] if 0 <= feature < len(column) else None
        if value is not None and _is_finite(value):
            attributes[valid_text(name)] = valid_text(value) if isinstance(value, str) else value
    return attributes


def _is_finite(value: object) -> bool:
    """Tells whether a value, which may be a list or an object, holds no NaN and no infinity."""
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        return False
    return True


def ids_of(features: Sequence[dict[str, object]]) -> list[str]:
    """Returns the id of each of a tile's features, given their attributes. It is empty for one that has none."""
    by_plain_name = {"".join(filter(str.isalnum, name.lower())): name for one in features for name in one}
    for plain_name in _ID_NAMES:
        if plain_name not in by_plain_name:
            continue
        values = [attributes.get(by_plain_name[plain_name]) for attributes in features]
        ids = [str(value).strip() if isinstance(value, str | int) else "" for value in values]
        given = [text for text in ids if text]
        # Features may share an id, as the surfaces of one building do. A shared name is only a word such as "House".
        is_shared_name = plain_name == "name" and len(set(given)) < len(given)
        if given and not is_shared_name:
            return ids
    return [""] * len(features)
