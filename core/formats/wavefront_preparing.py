"""Readies an OBJ file and its material libraries for Blender's importer."""

import codecs
import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..util.locating import locate
from ..util.names import valid_text
from .prepared import PreparedModel, origin_near, unreadable_model_error
from .wavefront_groups import groups_are_buildings
from .wavefront_records import read_records

_VERTEX = re.compile(rb"^[ \t]*v[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)", re.MULTILINE)
# A pattern that starts with the line break is searched for several times as fast as one that starts with "^".
_LIBRARY = re.compile(rb'\n[ \t]*mtllib[ \t]+"?([^\r\n"]*[^\s"])"?')
_OBJECT = re.compile(rb"\n[ \t]*o[ \t]+([^\r\n]*\S)")
_GROUP = re.compile(rb"\n[ \t]*g[ \t]+([^\r\n]*\S)")
#: A map's keyword with its options, such as "-s 1 1 1", and then its file.
_IMAGE = re.compile(
    rb"^[ \t]*((?:map_\w+|bump|refl)(?:[ \t]+-\w+(?:[ \t]+(?:[-+.\d]+|on|off|sphere)(?=[ \t]))+)*)"
    rb"[ \t]+\"?([^\r\n\"]*[^\s\"])\"?",
    re.MULTILINE | re.IGNORECASE,
)
#: OBJ declares no encoding, and older Windows programs write in the system's code page: Chinese, Japanese, Korean,
#: traditional Chinese, and then those for European, Turkish, Hebrew, Arabic, Baltic and Thai text.
_EAST_ASIAN_CODE_PAGES = ("gb18030", "cp932", "cp949", "cp950")
_ONE_BYTE_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874")
_CODE_PAGES = _EAST_ASIAN_CODE_PAGES + _ONE_BYTE_CODE_PAGES
#: A file with no line feed in this many bytes ends its lines with carriage returns alone.
_LONGEST_FIRST_LINE = 4096


class _NameDecoder:
    """Decodes the names in one model. The code page that finds a file on the disk is taken to be the model's."""

    def __init__(self) -> None:
        self._code_page = "utf-8"

    def decode(self, name: bytes) -> str:
        """Returns a name as text. Valid UTF-8 is always taken as UTF-8."""
        try:
            return name.decode()
        except UnicodeDecodeError:
            return name.decode(self._code_page, errors="replace")

    def locate(self, address: bytes, folders: Sequence[Path]) -> Path:
        """Returns the file that an address means, or where it should be if it is missing."""
        as_stored = locate(address.decode(errors="surrogateescape"), folders)
        if address.isascii() or os.path.lexists(as_stored):
            return as_stored
        for code_page in (self._code_page, *_CODE_PAGES):
            with suppress(UnicodeDecodeError):
                path = locate(address.decode(code_page), folders)
                if os.path.lexists(path):
                    self._code_page = code_page
                    return path
        return locate(self.decode(address), folders)


def prepare_obj(path: Path, folder: Path) -> PreparedModel:
    """Writes a copy into `folder` that lies near the origin, has short names, and gives its files' real places."""
    prepared = PreparedModel(folder / "model.obj")
    decoder = _NameDecoder()
    text = b"\n" + _read_text(path)
    prepared.records = read_records(text)
    text = _take_off_origin(text, path, prepared)
    text = _LIBRARY.sub(lambda line: _copy_library(line[1], path, prepared, decoder), text)
    text = _name_objects(text, prepared, decoder)
    # A file without objects gives its own name to its one mesh.
    prepared.path = folder / f"{prepared.fitting_name(valid_text(path.stem))}.obj"
    prepared.path.write_bytes(text + b"\n")
    return prepared


def _read_text(path: Path) -> bytes:
    """Reads an OBJ or MTL file as Blender needs it: not in UTF-16, with no byte order mark, and with line feeds."""
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    return data if b"\n" in data[:_LONGEST_FIRST_LINE] else data.replace(b"\r", b"\n")


def _take_off_origin(text: bytes, path: Path, prepared: PreparedModel) -> bytes:
    """Returns the text with its vertices moved near the origin, if the first lies far from it."""

    def coordinates(vertex: re.Match[bytes]) -> list[float]:
        try:
            return [float(value) for value in vertex.groups()]
        except ValueError as error:
            raise unreadable_model_error(path) from error

    first = _VERTEX.search(text)
    origin = origin_near(coordinates(first)) if first else None
    if origin is None or not math.isfinite(sum(origin)):
        return text
    prepared.set_origin(origin)
    origin_x, origin_y, origin_z = origin

    def moved(vertex: re.Match[bytes]) -> bytes:
        x, y, z = coordinates(vertex)
        return b"v %.6f %.6f %.6f" % (x - origin_x, y - origin_y, z - origin_z)

    return _VERTEX.sub(moved, text)


def _copy_library(address: bytes, model: Path, prepared: PreparedModel, decoder: _NameDecoder) -> bytes:
    """Copies a material library with its images' real places, and returns the `mtllib` line for the copy."""
    library = decoder.locate(address, [model.parent])
    wanted_name = library.name
    if not os.path.lexists(library):
        # A renamed model often still names its library by the old name.
        library = model.with_suffix(".mtl")
    prepared.sources.append(library)
    if not library.is_file():
        prepared.missing_library = valid_text(wanted_name)
        return b""

    def located(line: re.Match[bytes]) -> bytes:
        image = decoder.locate(line[2], [library.parent, model.parent])
        return line[1] + b" " + os.fsencode(image)

    copy = prepared.path.with_name(f"library_{len(prepared.sources)}.mtl")
    copy.write_bytes(_IMAGE.sub(located, _read_text(library)))
    return b"\nmtllib " + copy.name.encode()


def _name_objects(text: bytes, prepared: PreparedModel, decoder: _NameDecoder) -> bytes:
    """Returns the text with an `o` line for each building, under a name that Blender keeps whole."""
    has_several_objects = len(_OBJECT.findall(text)) > 1
    groups = () if has_several_objects else dict.fromkeys(_GROUP.findall(text))
    if len(groups) > 1 and groups_are_buildings(text):
        # A group may be taken up again further down, and Blender then starts another object.
        prepared.has_split_objects = True
        placeholders = {group: prepared.placeholder_for(decoder.decode(group)) for group in groups}
        return _GROUP.sub(lambda line: b"\no " + placeholders[line[1]].encode(), _OBJECT.sub(b"", text))

    def renamed(line: re.Match[bytes]) -> bytes:
        name = decoder.decode(line[1])
        # The placeholder finds an object's record even if Blender has to number its name.
        short = prepared.placeholder_for(name) if name in prepared.records else prepared.fitting_name(name)
        return b"\no " + short.encode()

    return _OBJECT.sub(renamed, text)
