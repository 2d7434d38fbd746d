"""What the windows of one synthetic facade have in common."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ...core.util.arrays import Floats
from .painting import chance, grey, sometimes, wall_colour


@dataclass(frozen=True)
class WindowStyle:
    """The colours and measures of a facade's windows. Lengths are in metres, and 0 leaves a part out."""

    wall: Floats
    glass: Floats
    #: The standard deviation of the log of a pane's brightness.
    glass_spread: float
    frame: Floats
    frame_width: float
    mullion_width: float
    pane_width: float
    #: The width of every second pane, relative to the others.
    uneven_panes: float
    #: The height of the crossbar, as a share of the window's.
    transom: float
    blind_chance: float
    blind: Floats
    #: An oblique camera sees the bottom of the recess and one side of it (the left one if negative).
    reveal_bottom: float
    reveal_side: float
    reveal_light: float
    shadow_top: float
    shadow_side: float
    trim: Floats
    surround: float
    sill: float
    #: The length of the shadow under a sill, relative to the sill.
    ledge_shadow: float
    lintel: float
    shutters: Floats | None
    #: The spacing of a lattice or a grille over the glass.
    lattice: float = 0
    #: The lattice's angle in radians; 0 is upright.
    lattice_angle: float = 0
    #: How strongly the glass mirrors clouds and other buildings.
    reflection: float = 0

    @staticmethod
    def random(rng: Generator, wall: Floats) -> "WindowStyle":
        """Draws plain windows that suit a wall of this colour."""
        light = wall.mean()
        dark_sky_and_tinted = [
            grey(rng, 0.08 * light, 0.4 * light, 0.08),
            np.array([0.85, 1.0, 1.15]) * grey(rng, 0.3 * light, 0.75 * light),
            np.array([0.8, 1.05, 1.1]) * grey(rng, 50, 190, 0.06),
        ]
        glass = dark_sky_and_tinted[rng.choice(3, p=[0.45, 0.4, 0.15])]
        white_dark_and_metal = [grey(rng, 190, 250, 0.01), grey(rng, 25, 90, 0.1), grey(rng, 100, 170)]
        frame = white_dark_and_metal[rng.choice(3, p=[0.5, 0.3, 0.2])]
        depth = sometimes(rng, 0.65, 0.05, 0.35)
        # A window that was drawn in a modeller is flat, with pale glass in a coloured frame.
        if chance(rng, 0.05):
            glass = grey(rng, 170, 235) * (0.85, 1.02, 1.08)
            frame = grey(rng, 50, 130, 0.35)
            depth = 0.0
        return WindowStyle(
            wall=wall,
            glass=glass,
            glass_spread=rng.uniform(0.03, 0.35),
            frame=frame,
            frame_width=rng.uniform(0.03, 0.13),
            mullion_width=rng.uniform(0.04, 0.1) if chance(rng, 0.5) else rng.uniform(0.1, 0.2),
            pane_width=rng.uniform(0.45, 1.0) if chance(rng, 0.6) else rng.uniform(1.0, 2.6),
            uneven_panes=np.exp(sometimes(rng, 0.3, -0.7, 0.9)),
            transom=sometimes(rng, 0.4, 0.22, 0.36) or sometimes(rng, 0.15, 0.5, 0.75),
            blind_chance=sometimes(rng, 0.8, 0.05, 0.75),
            blind=grey(rng, 130, 230),
            reveal_bottom=depth * rng.uniform(0.2, 1.0),
            reveal_side=depth * rng.uniform(-0.8, 0.8),
            reveal_light=rng.uniform(0.65, 1.35),
            shadow_top=sometimes(rng, 0.6, 0.3, 1.8) * depth,
            shadow_side=sometimes(rng, 0.5, 0.2, 1.0) * depth * rng.choice([-1, 1]),
            trim=wall * grey(rng, 0.7, 1.35, 0.02) if chance(rng, 0.6) else grey(rng, 190, 245),
            surround=sometimes(rng, 0.25, 0.1, 0.28),
            sill=sometimes(rng, 0.4, 0.05, 0.14) or sometimes(rng, 0.2, 0.15, 0.3),
            ledge_shadow=rng.uniform(0.5, 2.5),
            lintel=sometimes(rng, 0.2, 0.12, 0.35),
            shutters=wall_colour(rng) * rng.uniform(0.5, 1.0) if chance(rng, 0.05) else None,
        )

    def ornate(self, rng: Generator, lattice_chance: float) -> "WindowStyle":
        """Returns the style with, by chance, reflections in its glass, and a lattice in a painted frame."""
        style = replace(self, reflection=sometimes(rng, 0.35, 0.08, 0.4))
        if not chance(rng, lattice_chance):
            return style
        painted = grey(rng, 50, 200, 0.3)
        return replace(
            style,
            frame=painted if chance(rng, 0.5) else self.frame,
            lattice=rng.uniform(0.16, 0.55),
            lattice_angle=np.pi / 4 if chance(rng, 0.35) else 0,
            blind_chance=self.blind_chance / 3,
        )
