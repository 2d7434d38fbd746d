"""Turns any text into a safe file name, and any file name into valid text."""

import hashlib
import re

TEXTURES_SUFFIX = "_textures"
#: Unity looks for the textures of a model only in a folder of this name.
UNITY_TEXTURES = "Textures"
#: Leaves room for folders and suffixes within Windows' paths of 260 characters.
_LONGEST_PLAIN_NAME = 48
#: Python hands over each byte of a file name that is not UTF-8 as a lone surrogate, which no encoding can write.
_SURROGATE = re.compile("[\ud800-\udfff]")


def file_name(text: str) -> str:
    """Returns a plain name for any text. Where the text had to change, a digest keeps it apart from similar ones."""
    plain = re.sub(r"[^\w-]+", "_", text)[:_LONGEST_PLAIN_NAME]
    if text and plain == text:
        return text
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
    return f"{plain}-{digest[:8]}"


def textures_folder(name: str) -> str:
    """Returns the name of the folder that holds the textures of the export called `name`."""
    # An MTL file cannot quote a path, and a URI gives # and % a meaning.
    return re.sub(r"[\s#%]", "_", name) + TEXTURES_SUFFIX


def valid_text(name: str) -> str:
    """Returns a file's name or path as text that JSON, XML, SQLite and Blender take.

    Each byte that is not UTF-8 is spelled as in a URL, so Latin-1's "café" becomes "caf%E9". All else stays.
    """
    return _SURROGATE.sub(_percent_encoded, name)


def _percent_encoded(surrogate: re.Match[str]) -> str:
    byte = ord(surrogate[0]) & 0xFF
    return f"%{byte:02X}"
