"""Tells whether a result was made from the same files and settings as it would be made from now."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from .identity import input_digest, relative_path

#: 128 bits, in hexadecimal.
_DIGEST_LENGTH = 32


@dataclass(frozen=True)
class Fingerprint:
    """A digest of everything that a result depends on."""

    digest: str
    #: The files that the input refers to, such as its textures, relative to the input's folder.
    files: list[str]

    @classmethod
    def take(cls, input_file: Path, sources: Iterable[Path], request: str, other_files: Iterable[Path]) -> Self | None:
        """Digests an input as it is now. Returns None if a file is missing, so that it is looked for again next time.

        Args:
            input_file: The model or picture.
            sources: The files that it refers to.
            request: All the settings that bear on the result, as text.
            other_files: What else the result depends on, such as weights.
        """
        folder = input_file.absolute().parent.resolve()
        digest = hashlib.sha256(request.encode(errors="surrogatepass"))
        try:
            # A source that is a link stays one, since it may later point elsewhere.
            files = sorted({relative_path(path.parent.resolve() / path.name, folder) for path in sources})
            source_paths = [folder / name for name in files]
            for path in [input_file, *source_paths, *other_files]:
                # Reading a pipe or a device would never end.
                if not path.is_file():
                    return None
                digest.update(input_digest(path).encode())
        except (OSError, ValueError):
            return None
        return cls(digest=digest.hexdigest()[:_DIGEST_LENGTH], files=files)

    def sources(self, input_file: Path) -> list[Path]:
        """Returns the paths of `files`, for the input where it is now."""
        folder = input_file.absolute().parent.resolve()
        return [folder / name for name in self.files]

    def to_json(self) -> str:
        """Returns it as ASCII text, whatever bytes the names hold."""
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | None) -> Self | None:
        """Reads what `to_json` wrote. Anything else gives None, which is never up to date."""
        try:
            return cls(**json.loads(text or ""))
        except (TypeError, ValueError):
            return None
