"""Remembers what the prompter made of the walls that were just searched, so that their survey need not run it again."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Sequence

from ..util.arrays import Pixels
from .proposing import Proposal
from .wall_picture import WallPicture

#: The maps of about 400,000 m² of wall, which is more than a group of a city's buildings has.
MOST_BYTES = 64_000_000


class RecentProposals:
    """Proposals by the picture that they are of. The oldest are forgotten."""

    def __init__(self) -> None:
        self._by_digest: OrderedDict[bytes, Proposal] = OrderedDict()
        self._bytes = 0

    def remember(self, pictures: Sequence[Pixels], proposals: Sequence[Proposal]) -> None:
        """Keeps each picture's proposal."""
        for picture, proposal in zip(pictures, proposals, strict=True):
            digest = _digest(picture)
            # A picture's map always has the same size.
            if self._by_digest.pop(digest, None) is None:
                self._bytes += proposal.facade_map.chances.nbytes
            self._by_digest[digest] = proposal
        while self._bytes > MOST_BYTES:
            _, oldest = self._by_digest.popitem(last=False)
            self._bytes -= oldest.facade_map.chances.nbytes

    def recall_or_read(
        self, walls: Sequence[WallPicture], read: Callable[[Sequence[WallPicture]], list[Proposal]]
    ) -> list[Proposal]:
        """Returns each wall's proposal. `read` is called only if some are new, and only for those."""
        known = [self._by_digest.get(_digest(wall.pixels)) for wall in walls]
        new_walls = [wall for wall, proposal in zip(walls, known, strict=True) if proposal is None]
        new = read(new_walls) if new_walls else []
        self.remember([wall.pixels for wall in new_walls], new)
        in_turn = iter(new)
        return [proposal or next(in_turn) for proposal in known]


def _digest(picture: Pixels) -> bytes:
    return hashlib.sha256(repr(picture.shape).encode() + picture.tobytes()).digest()


recent_proposals = RecentProposals()
