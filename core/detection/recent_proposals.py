"""Remembers what the prompter made of the walls that were just searched, so that their survey need not run it again."""

import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ..networks.device import Device
from ..util.arrays import Pixels
from .proposing import Proposal, Proposer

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

    def recall_or_propose(self, pictures: Sequence[Pixels], weights_folder: Path, device: Device) -> list[Proposal]:
        """Returns each picture's proposal. The prompter is loaded only if some picture is new."""
        known = [self._by_digest.get(_digest(picture)) for picture in pictures]
        new_pictures = [picture for picture, proposal in zip(pictures, known, strict=True) if proposal is None]
        new: list[Proposal] = []
        if new_pictures:
            version = (weights_folder / "prompter.safetensors").stat().st_mtime_ns
            new = _load_proposer(weights_folder, device, version).propose_many(new_pictures)
            self.remember(new_pictures, new)
        in_turn = iter(new)
        return [proposal or next(in_turn) for proposal in known]


def _digest(picture: Pixels) -> bytes:
    return hashlib.sha256(repr(picture.shape).encode() + picture.tobytes()).digest()


@lru_cache(maxsize=1)
def _load_proposer(weights_folder: Path, device: Device, version: int) -> Proposer:
    """Loads the prompter alone. `version` only keys the cache."""
    return Proposer(weights_folder, device)


recent_proposals = RecentProposals()
