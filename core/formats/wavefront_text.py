"""Brings the text of an OBJ or MTL file into the one spelling that Blender reads rightly."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

#: A file with no line feed in this many bytes ends its lines with carriage returns alone.
_LONGEST_FIRST_LINE = 4096
_BACKSLASH_AT_LINE_END = re.compile(rb"\\[ \t]*\r?\n")
#: A comment does not go on in the next line, though it may well end in a Windows folder.
_COMMENT_WITH_BACKSLASH = re.compile(rb"\n[ \t]*#[^\n]*\\[ \t]*\r?(?=\n)")
#: In Shift JIS and Big5 a backslash can be the second byte of a letter.
_CONTINUATION = re.compile(rb"(?<![\x81-\xff])\\[ \t]*\r?\n")
_GEOMETRY_WITH_COMMENT = re.compile(rb"(\n[ \t]*(?:v[tn]?|f)[ \t][^\n#]*)#[^\n]*")
_VERTEX_WITH_COMMA = re.compile(rb"\n[ \t]*v[tn]?[ \t][^\n,]*,[^\n]*")
_DECIMAL_COMMA = re.compile(rb"(?<=\s)([-+]?\d+),(\d+(?:[eE][-+]?\d+)?)(?!\S)")
#: The name of a face in the format's earlier versions.
_OLD_FACE = re.compile(rb"\nfo(?=[ \t])")

_NUMBER = rb"[ \t]+[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?(?=[ \t])"
#: One option of a map, with its values. Those with a word have exactly one.
_MAP_OPTION = re.compile(
    rb"[ \t]+-(blend[uv]|cc|clamp|imfchan|type|colorspace)[ \t]+(\S+)|[ \t]+-(\w+)((?:" + _NUMBER + rb"){1,3})",
    re.IGNORECASE,
)
#: The options that Blender applies, each with its values when the file gives too few.
_APPLIED_OPTIONS = {b"o": [b"0", b"0", b"0"], b"s": [b"1", b"1", b"1"], b"bm": [b"1"]}
_COMMENT_AFTER_FILE = re.compile(rb"(\.\w{2,4}\"?)[ \t]+#[^.]*$")


def read_text(path: Path) -> bytes:
    """Reads an OBJ or MTL file with one whole statement to a line, and a line feed before the first.

    The result is not in UTF-16, and has no byte order mark.
    """
    text = path.read_bytes()
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = text.decode("utf-16", errors="replace").encode()
    text = text.removeprefix(codecs.BOM_UTF8)
    if b"\n" not in text[:_LONGEST_FIRST_LINE]:
        text = text.replace(b"\r", b"\n")
    text = b"\n" + text
    if _BACKSLASH_AT_LINE_END.search(text):
        text = _CONTINUATION.sub(b" ", _COMMENT_WITH_BACKSLASH.sub(b"", text))
    return text


def plain_geometry(text: bytes) -> bytes:
    """Returns an OBJ text whose vertices and faces have no comments and no decimal commas, which Blender misreads."""
    text = _OLD_FACE.sub(b"\nf", text)
    # Looking for one byte is many times as fast as matching each line.
    if text.count(b"#") > text.count(b"\n#"):
        text = _GEOMETRY_WITH_COMMENT.sub(rb"\1", text)
    if b"," in text:
        text = _VERTEX_WITH_COMMA.sub(lambda line: _DECIMAL_COMMA.sub(rb"\1.\2", line[0]), text)
    return text


@dataclass(frozen=True)
class MapStatement:
    """What follows a keyword such as `map_Kd` in an MTL file."""

    #: Those that Blender applies, in full, each with a space before it.
    options: bytes
    address: bytes
    #: Whether the image does not repeat.
    is_clamped: bool


def parse_map(arguments: bytes) -> MapStatement:
    """Splits the rest of a map's line, from the space after its keyword. The file's name may have spaces."""
    options = b""
    is_clamped = False
    position = 0
    while option := _MAP_OPTION.match(arguments, position):
        position = option.end()
        name = (option[1] or option[3]).lower()
        values = (option[2] or option[4]).lower().replace(b",", b".").split()
        if name in _APPLIED_OPTIONS:
            options += b" ".join([b" -" + name, *values, *_APPLIED_OPTIONS[name][len(values) :]])
        is_clamped = is_clamped or (name == b"clamp" and values == [b"on"])
    return MapStatement(options=options, address=file_address(arguments[position:]), is_clamped=is_clamped)


def file_address(rest_of_line: bytes) -> bytes:
    """Returns the file name at the end of a line, without quotes and without a comment after it."""
    return _COMMENT_AFTER_FILE.sub(rb"\1", rest_of_line.strip()).strip(b'"')
