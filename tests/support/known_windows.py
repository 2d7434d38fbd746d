"""Stands in for the networks where a test is about what happens to windows, and not about finding them.

It knows where the generated house's windows are in its texture, and reports them wherever a mesh shows that part.
Laying them on the walls and cutting their crops is left to the real engine.
"""

from dataclasses import replace

import numpy as np

from windowsmith.core.engine.tasks.edit import PlaceOutlines
from windowsmith.core.engine.tasks.find import FindWindows
from windowsmith.core.model import Findings
from windowsmith.core.shapes.outlines import normal_of
from windowsmith.core.shapes.same_window import distinct_windows
from windowsmith.scene import engine

LOW_SCORE = 0.6
HIGH_SCORE = 0.9


def score_of(number):
    """Every fifth window is doubtful."""
    return LOW_SCORE if number % 5 == 0 else HIGH_SCORE


def in_other_space(points, triangles, other_triangles):
    """Yields each triangle that holds the middle of some points, with the points carried to its other form."""
    for number, (corners, other) in enumerate(zip(triangles, other_triangles, strict=True)):
        edges = corners[1:] - corners[0]
        shares = (points - corners[0]) @ np.linalg.pinv(edges)
        middle = shares.mean(axis=0)
        is_in_plane = np.allclose(corners[0] + shares @ edges, points, atol=1e-4)
        if is_in_plane and middle.min() > -1e-6 and middle.sum() < 1 + 1e-6:
            yield number, other[0] + shares @ (other[1:] - other[0])


class KnownWindows:
    def __init__(self, house):
        self._run = engine.run
        triangles = house.building.vertices[house.building.triangles]
        self._uv_outlines = [
            next(in_other_space(outline, triangles, house.building.uvs))[1] for outline in house.windows
        ]

    def _shown_on(self, building):
        """Returns the outlines and the scores of the windows that a building shows."""
        triangles = building.vertices[building.triangles]
        outlines = []
        scores = []
        for number, uv_outline in enumerate(self._uv_outlines):
            for triangle, outline in in_other_space(uv_outline, building.uvs.astype(float), triangles):
                is_chosen = len(building.chosen) == 0 or building.chosen[triangle]
                if building.texture_of[triangle] >= 0 and is_chosen:
                    faces_outward = normal_of(outline) @ normal_of(triangles[triangle]) > 0
                    outlines.append(outline if faces_outward else outline[::-1])
                    scores.append(score_of(number))
        distinct = distinct_windows(outlines)
        return [outlines[number] for number in distinct], [scores[number] for number in distinct]

    def run(self, task, *arguments, folder=None):
        if not isinstance(task, FindWindows):
            return (yield from self._run(task, *arguments, folder=folder))
        pages = []
        windows = []
        near_misses = []
        for number, building in enumerate(task.buildings):
            outlines, scores = self._shown_on(building)
            scored = []
            if outlines:
                subfolder = folder / str(number)
                subfolder.mkdir()
                laying = PlaceOutlines(building, outlines, trim=True, share_pages=task.settings.crops == "atlas")
                placed = yield from self._run(laying, folder=subfolder)
                for window, score in zip(placed.windows, scores, strict=True):
                    # A wall that other geometry hides takes no window.
                    if window is not None:
                        scored.append(replace(window, score=score, page=window.page + len(pages)))
                pages += placed.pages
            windows.append(tuple(window for window in scored if window.score >= task.settings.threshold))
            near_misses.append(tuple(window for window in scored if window.score < task.settings.threshold))
        return Findings(
            windows=tuple(windows),
            pages=tuple(pages),
            device="cpu",
            near_misses=tuple(near_misses),
            wall_areas=(100.0,) * len(windows),
        )


def use_known_windows(monkeypatch, house):
    monkeypatch.setattr(engine, "run", KnownWindows(house).run)
