"""Symbolic links, which Windows lets only administrators and Developer Mode make."""

import tempfile
from contextlib import suppress
from pathlib import Path

import pytest


def _can_make_links():
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "link")
        with suppress(OSError):
            link.symlink_to("target")
        return link.is_symlink()


HAS_LINKS = _can_make_links()
needs_links = pytest.mark.skipif(not HAS_LINKS, reason="this account cannot make symbolic links")


def link_or_copy(link, target):
    """Makes a link to a file, or a copy where there are no links. It is for a test that has other cases too."""
    if HAS_LINKS:
        link.symlink_to(target)
    else:
        link.write_bytes(target.read_bytes())
