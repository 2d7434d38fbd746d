"""Follows the addresses in glTF files and tilesets to local files. Nothing is ever fetched."""

import base64
import re
from pathlib import Path
from urllib.parse import unquote

from ..errors import InputError
from ..util.locating import locate
from .checked_json import MalformedError

#: An address that starts with a scheme, or with two slashes, is on another machine. One letter is a Windows drive.
_REMOTE = re.compile(r"[a-z][a-z0-9+.-]+:|[/\\]{2}", re.IGNORECASE)


def embedded_bytes(uri: str) -> bytes | None:
    """Returns the content of a data URI in base 64, or None for any other address."""
    header, separator, content = uri.partition(";base64,")
    if not separator or not header.startswith("data:"):
        return None
    try:
        return base64.b64decode(content)
    except ValueError as error:
        raise MalformedError from error


def local_file(uri: str, referrer: Path) -> Path:
    """Returns the file that an address in the file `referrer` means, which may be missing. Refuses a remote one."""
    # A query, such as "?v=3", is for a server. It may hold a key, so no message repeats it.
    address = unquote(uri.partition("?")[0])
    if _REMOTE.match(address):
        raise InputError(f'"{address:.100}" is not a local file; Windowsmith downloads nothing, so get a full copy.')
    return locate(address, [referrer.parent])
