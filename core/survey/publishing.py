"""The files that are made from the database."""

from collections.abc import Mapping
from pathlib import Path

from .database import Database, write_csv
from .page import write_page


def publish(database: Database, folder: Path, register: Mapping[str, Mapping[str, str]] | None = None) -> list[str]:
    """Returns a line about each kind of id that did not match."""
    lines = []
    if register is not None:
        unmatched = dict(zip(("register", "survey"), database.join(register), strict=True))
        rows = ((key, place) for place, keys in unmatched.items() for key in keys)
        write_csv(folder / "unmatched.csv", [("id", "only_in"), *rows])
        for place, keys in unmatched.items():
            more = f" and {len(keys) - 10:,} more in unmatched.csv" if len(keys) > 10 else ""
            lines += [f"Only in the {place}: {', '.join(keys[:10])}{more}"] * bool(keys)
    database.write_facades(folder / "facades.csv")
    write_page(database, folder / "facades.html")
    return lines
