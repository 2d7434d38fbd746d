"""Readies an OBJ file and its material libraries for Blender's importer."""

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..util.locating import locate
from ..util.names import valid_text
from .image_files import real_path
from .prepared import PreparedModel, origin_near, unreadable_model_error
from .wavefront_groups import groups_are_buildings
from .wavefront_records import read_records
from .wavefront_text import file_address, parse_map, plain_geometry, read_text

_VERTEX = re.compile(rb"^[ \t]*v[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)", re.MULTILINE)
# A pattern that starts with the line break is searched for several times as fast as one that starts with "^".
_LIBRARY = re.compile(rb"\n[ \t]*mtllib[ \t]+([^\r\n]*\S)")
_COMMENTED_MATERIAL_USE = re.compile(rb"\nusemtl[ \t]+([^\n#]+#[^\n]*)")
_NEW_MATERIAL = re.compile(rb"\n[ \t]*newmtl[ \t]+", re.IGNORECASE)
_OBJECT = re.compile(rb"\n[ \t]*o[ \t]+([^\r\n]*\S)")
_GROUP = re.compile(rb"\n[ \t]*g[ \t]+([^\r\n]*\S)")
_MAP = re.compile(rb"\n[ \t]*(map_\w+|bump|refl)([ \t][^\r\n]*)", re.IGNORECASE)
#: Blender knows these only in this spelling, and exporters use others.
_MAP_KEYWORDS = {keyword.lower(): keyword for keyword in (b"map_Kd", b"map_Ke", b"map_Ks", b"map_Ns", b"map_d")}
#: Where one library's name ends and the next starts. A name may itself have spaces.
_BETWEEN_LIBRARIES = re.compile(rb'(?<=\.mtl)"?[ \t]+"?', re.IGNORECASE)
#: OBJ declares no encoding, and older Windows programs write in the system's code page: Chinese, Japanese, Korean,
#: traditional Chinese, and then those for European, Turkish, Hebrew, Arabic, Baltic and Thai text.
_EAST_ASIAN_CODE_PAGES = ("gb18030", "cp932", "cp949", "cp950")
_ONE_BYTE_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874")
#: A ZIP file does not declare its code page either, so such names are unpacked as if they were in this one.
_ZIP_CODE_PAGE = "cp437"
_CODE_PAGES = (*_EAST_ASIAN_CODE_PAGES, *_ONE_BYTE_CODE_PAGES, _ZIP_CODE_PAGE)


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
    text = plain_geometry(read_text(path))
    prepared.records = read_records(text)
    text = _take_off_origin(text, path, prepared)
    text = _copy_libraries(text, path, prepared, decoder)
    text = _name_objects(text, prepared, decoder)
    # A file without objects gives its own name to its one mesh.
    prepared.path = folder / f"{prepared.fitting_name(valid_text(path.stem))}.obj"
    prepared.path.write_bytes(text + b"\n")
    return prepared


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


def _copy_libraries(text: bytes, model: Path, prepared: PreparedModel, decoder: _NameDecoder) -> bytes:
    """Gathers the material libraries in one file with their images' real places. Returns the text that names it."""
    libraries = []
    names = dict.fromkeys(_LIBRARY.findall(text))
    for line in names:
        libraries += _libraries_named(file_address(line), model, decoder)
    if not any(os.path.lexists(library) for library in libraries):
        # A renamed model often still names its library by the old name, and some name none.
        libraries.append(model.with_suffix(".mtl"))
    libraries = list(dict.fromkeys(libraries))
    prepared.sources += libraries
    if names and not any(library.is_file() for library in libraries):
        prepared.missing_library = valid_text(libraries[0].name)

    materials: dict[bytes, bytes] = {}
    for library in filter(Path.is_file, libraries):
        located = partial(_located_map, folders=[library.parent, model.parent], prepared=prepared, decoder=decoder)
        for material in _NEW_MATERIAL.split(_MAP.sub(located, read_text(library)))[1:]:
            # The first library that has a material is the one that counts.
            materials.setdefault(material.partition(b"\n")[0].strip(), b"\nnewmtl " + material)
    prepared.path.with_name("library.mtl").write_bytes(b"".join(materials.values()) + b"\n")

    def without_comment(line: re.Match[bytes]) -> bytes:
        # 3ds Max calls its materials "Material #25".
        return line[0] if line[1].strip() in materials else line[0].partition(b"#")[0].rstrip()

    return b"\nmtllib library.mtl" + _COMMENTED_MATERIAL_USE.sub(without_comment, _LIBRARY.sub(b"", text))


def _libraries_named(names: bytes, model: Path, decoder: _NameDecoder) -> list[Path]:
    """Returns the files of one `mtllib` line: one whose name has spaces if that exists, and else several."""
    whole = decoder.locate(names, [model.parent])
    if os.path.lexists(whole):
        return [whole]
    return [decoder.locate(name, [model.parent]) for name in _BETWEEN_LIBRARIES.split(names)]


def _located_map(
    line: re.Match[bytes], folders: Sequence[Path], prepared: PreparedModel, decoder: _NameDecoder
) -> bytes:
    """Returns a map's line with its image's real place, and with only the options that Blender applies."""
    statement = parse_map(line[2])
    if not statement.address:
        return b""
    image = decoder.locate(statement.address, folders)
    if statement.is_clamped:
        prepared.clamped_images.add(real_path(image))
    return b"\n" + _MAP_KEYWORDS.get(line[1].lower(), line[1]) + statement.options + b" " + os.fsencode(image)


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
