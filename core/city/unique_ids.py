"""Hands out ids that no other object of a city has."""

from .disk_table import DiskTable


class UniqueIds:
    """The ids that are taken, on disk."""

    def __init__(self) -> None:
        self._taken: DiskTable[None] = DiskTable()
        #: For each id that was wanted again, the last number tried. A file may give all its buildings one id.
        self._last_numbers: dict[str, int] = {}

    def claim(self, wanted: str) -> bool:
        """Takes an id if it is free, and returns whether it was."""
        if wanted in self._taken:
            return False
        self._taken.add(wanted, None)
        return True

    def take(self, wanted: str) -> str:
        """Takes and returns `wanted`, or else the first of `wanted_2`, `wanted_3`... that is free."""
        candidate = wanted
        while not self.claim(candidate):
            self._last_numbers[wanted] = self._last_numbers.get(wanted, 1) + 1
            candidate = f"{wanted}_{self._last_numbers[wanted]}"
        return candidate
