"""After Join, gives the building that remains the windows and the records of those that it absorbed.

Blender deletes an absorbed object. Its windows lose their parent and jump, but keep their coordinates relative to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ...core.formats.report import window_id
from ...core.shapes.affine import consensus_map
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Floats
from ..context import mesh_of
from ..mesh_arrays import vertex_positions
from ..read.coordinates import store_pose
from . import archive
from .anchors import UNANCHORED, Block, blocks_of, give_new_anchor
from .copies import history_of_copy, windows_in_place
from .history import History, ensure_key, has_history, parse_history, read_history, write_history
from .ownership import ancestors_of, is_loose
from .properties import id_of, key_of, write_id, write_key
from .rebasing import drift_of, hand_over, parent_in_place, rebased
from .searched import with_every_part
from .sightings import Sighting, sightings


@dataclass(frozen=True, eq=False)
class _JoinedBlock:
    """A block as it came into a mesh, and the anchor that it has there now."""

    block: Block
    anchor_now: int


@dataclass(frozen=True)
class _Absorbed:
    """What is left of a building that a Join has deleted."""

    history: History
    #: 3 x 3: what stood it upright in metres.
    pose: Floats
    windows: list[Object]

    def anchors(self) -> list[int]:
        """Returns the anchors of its faces."""
        return [part.anchor for part in self.history.parts]


def is_left_by_join(window: Object) -> bool:
    """Returns whether a window was seen to lose its parent in a Join, and has not been given another yet."""
    return sightings.absorbed_parent(window) is not None and is_loose(window)


def _former_children(sighting: Sighting, windows: Sequence[Object]) -> list[Object]:
    """Returns the windows that were last seen below a building which a Join has absorbed."""
    return [obj for obj in windows if sightings.absorbed_parent(obj) == sighting.session_uid and is_loose(obj)]


def absorb_joined(host: Object, blocks: Sequence[Block], windows: Sequence[Object], holders: dict[str, Object]) -> bool:
    """Takes over whatever belongs to the blocks that were joined into a mesh. Returns whether there were any.

    Args:
        windows: All those of the file.
        holders: The buildings that exist, by their keys.
    """
    known = {part.anchor for part in read_history(host).parts}
    joined = _joined_blocks(host, blocks, known)
    if not joined:
        return False

    seen_absorbed = sightings.absorbed_by(host)
    keys_by_holder = archive.keys_by_holder()
    keys_by_anchor = archive.keys_by_anchor()
    has_absorbed = False
    while joined:
        block = joined[0].block
        sighting = seen_absorbed.get(int(block.faces.argmax()))
        if sighting is None:
            absorbed = _guess_absorbed(keys_by_anchor.get(block.anchor, []), windows, holders)
        else:
            absorbed = _recall_absorbed(sighting, keys_by_holder.get(sighting.session_uid), windows, holders)
        if absorbed is None or block.anchor not in absorbed.anchors():
            joined.pop(0)
            continue
        _absorb(host, absorbed, _take_blocks(joined, absorbed.anchors()))
        has_absorbed = True

    if has_history(host):
        write_history(host, with_every_part(host, read_history(host)))
    return has_absorbed


def _guess_absorbed(keys: Sequence[str], windows: Sequence[Object], holders: dict[str, Object]) -> _Absorbed | None:
    """Works out from the file alone which of the archived buildings with some keys was absorbed, if any was."""
    orphans_of = {key: _orphans(key, windows, holders.get(key)) for key in keys}
    # Copies of a mesh have the same anchors. The building in question is one that is gone, or that left orphans.
    candidates = [key for key in keys if key not in holders or orphans_of[key]]
    if not candidates:
        return None
    key = max(candidates, key=lambda key: (len(orphans_of[key]) > 0, key not in holders))
    archived = archive.load(key)
    return _Absorbed(history=parse_history(archived.texts, archived.name), pose=archived.pose, windows=orphans_of[key])


def _recall_absorbed(
    sighting: Sighting, archived_key: str | None, windows: Sequence[Object], holders: dict[str, Object]
) -> _Absorbed | None:
    """Returns what belonged to a building that was seen to be absorbed, or None if it had no records.

    Args:
        archived_key: None for one that was appended or copied since the last repair.
    """
    records = sighting.records if archived_key is None else archive.load(archived_key)
    if records is None:
        return None
    children = _former_children(sighting, windows)
    child_ids = {id_of(window) for window in children}
    grouped = [obj for obj in _orphans(records.key, windows, holders.get(records.key)) if id_of(obj) not in child_ids]
    history = parse_history(records.texts, records.name)
    if archived_key is None:
        history = history_of_copy(history, [*children, *grouped], originals=None)
    return _Absorbed(history=history, pose=records.pose, windows=[*children, *grouped])


def reunite(piece: Object, windows: Sequence[Object]) -> bool:
    """Lets a piece that was separated from a building take its place, if the building was then joined into the piece.

    Returns whether that is so. The piece still has the building's key and history.
    """
    key = key_of(piece)
    keys_by_holder = archive.keys_by_holder()
    for first_face, sighting in sightings.absorbed_by(piece).items():
        if keys_by_holder.get(sighting.session_uid) != key:
            continue
        blocks = blocks_of(mesh_of(piece))
        if not blocks[0].faces[first_face]:
            return False
        history = read_history(piece)
        children = _former_children(sighting, windows)
        _reattach(piece, children, history, drift_of(history, blocks))
        archive.note_holder(key, piece)
        return True
    return False


def _joined_blocks(host: Object, blocks: Sequence[Block], known: set[int]) -> list[_JoinedBlock]:
    """Returns the blocks that a mesh's history does not know. One that repeats an anchor gets a new one."""
    joined = []
    seen = {blocks[0].anchor}
    for block in blocks[1:]:
        if block.anchor == UNANCHORED:
            continue
        if block.anchor in seen:
            joined.append(_JoinedBlock(block=block, anchor_now=give_new_anchor(mesh_of(host), block)))
        elif block.anchor not in known:
            joined.append(_JoinedBlock(block=block, anchor_now=block.anchor))
        seen.add(block.anchor)
    return joined


def _take_blocks(joined: list[_JoinedBlock], anchors: Sequence[int]) -> list[_JoinedBlock]:
    """Removes from `joined`, and returns, the first block with each of one building's anchors."""
    taken: dict[int, _JoinedBlock] = {}
    for candidate in joined:
        if candidate.block.anchor in anchors:
            taken.setdefault(candidate.block.anchor, candidate)
    for candidate in taken.values():
        joined.remove(candidate)
    return list(taken.values())


def _orphans(key: str, windows: Sequence[Object], holder: Object | None) -> list[Object]:
    """Returns the windows with a key that have lost their building, one for each id.

    If a building still holds the key, the one that was absorbed was its copy. The holder then keeps its own windows.
    Those whose building is known from a sighting are left out.
    """
    with_key = sorted((window for window in windows if key_of(window) == key), key=lambda obj: obj.session_uid)
    loose = [window for window in with_key if is_loose(window) and not is_left_by_join(window)]
    if holder is not None:
        holder_ids = {id_of(window) for window in with_key if not is_loose(window)}
        unclaimed = [window for window in loose if id_of(window) not in holder_ids]
        oldest = list({id_of(window): window for window in reversed(unclaimed)}.values())
        holders_own = set(windows_in_place(holder, read_history(holder), np.eye(4), oldest))
        loose = [window for window in loose if window not in holders_own]
    return list({id_of(window): window for window in reversed(loose)}.values())


def _absorb(host: Object, absorbed: _Absorbed, joined: Sequence[_JoinedBlock]) -> None:
    """Adds one absorbed building's history to the host's, and puts its windows back on it."""
    history = absorbed.history
    orphans = absorbed.windows
    drift = drift_of(history, [each.block for each in joined])
    anchors = {each.block.anchor: each.anchor_now for each in joined}
    _reattach(host, orphans, history, drift)
    history = rebased(host, orphans, history, drift)
    parts = [replace(part, anchor=anchors[part.anchor]) for part in history.parts if part.anchor in anchors]

    host_history = read_history(host)
    taken = host_history.ids() | history.ids()
    new_ids = {key: window_id(key, np.zeros(3), taken) for key in sorted(host_history.ids() & history.ids())}
    if not has_history(host):
        store_pose(host, absorbed.pose)
    write_history(host, host_history.merged(replace(history.with_new_ids(new_ids), parts=parts)))
    for window in orphans:
        write_key(window, ensure_key(host))
        if id_of(window) in new_ids:
            write_id(window, new_ids[id_of(window)])


def _root_of(window: Object) -> Object:
    """Returns the top of a window's hierarchy, which may be the window itself."""
    return [window, *ancestors_of(window)][-1]


def _reattach(host: Object, orphans: Sequence[Object], history: History, drift: Floats) -> None:
    """Parents orphans, or the Empties that they are grouped under, to the host at the places that they had."""
    in_place = windows_in_place(host, history, drift, orphans)
    # An Empty that never was the building's child has not jumped, and stays free.
    free_roots = {_root_of(window) for window in in_place if window.parent is not None}
    jumped = [window for window in orphans if _root_of(window) not in free_roots]
    unparented = {window for window in in_place if window.parent is None}
    old_to_host = drift @ _old_parent_to_history(jumped, history)
    for root in {_root_of(window) for window in jumped}:
        if root in unparented:
            parent_in_place(root, host)
        else:
            hand_over(root, host, old_to_host)


def _in_old_parent(window: Object) -> Floats:
    """Returns an orphan's corners in the coordinates of the building that was deleted."""
    matrix = np.eye(4)
    for obj in [window, *ancestors_of(window)]:
        matrix = np.array(obj.matrix_parent_inverse @ obj.matrix_basis, dtype=float) @ matrix
    return transformed(matrix, vertex_positions(mesh_of(window)))


def _old_parent_to_history(orphans: Sequence[Object], history: History) -> Floats:
    """Returns the 4 x 4 matrix from the deleted building's last coordinates to those that its history is written in.

    They differ if its transform was applied just before the Join. Most of its windows then agree on how.
    """
    # Blender may have misplaced the hidden ones.
    witnesses = [window for window in orphans if not window.hide_viewport] or orphans
    present = [np.zeros((0, 3))]
    recorded = [np.zeros((0, 3))]
    for window in witnesses:
        entry = history.entry(id_of(window))
        corners = _in_old_parent(window)
        if entry is not None and len(entry.corners) == len(corners) > 0:
            present.append(corners)
            recorded.append(np.array(entry.corners))
    return consensus_map(np.concatenate(present), np.concatenate(recorded))
