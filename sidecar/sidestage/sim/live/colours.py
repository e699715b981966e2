"""Objects that take a colour from Live's palette of 70. The shades here are not Live's own."""

from __future__ import annotations

import colorsys

from sidestage.sim.live.members import EDIT, Stored, derived
from sidestage.sim.live.objects import LiveObject

PALETTE = tuple(
    bytes(round(255 * part) for part in colorsys.hsv_to_rgb(column / 14, saturation, value))
    for saturation, value in ((0.4, 1.0), (0.9, 1.0), (0.25, 0.85), (0.45, 0.7), (0.85, 0.6))
    for column in range(14)
)


class Coloured(LiveObject):
    color_index: Stored[int | None] = Stored(0, EDIT, within=(0, len(PALETTE) - 1))

    @derived(EDIT)
    def color(self) -> int:
        return 0 if self.color_index is None else int.from_bytes(PALETTE[self.color_index])

    def _set_color(self, color: int) -> None:
        wanted = (color & 0xFFFFFF).to_bytes(3)
        nearest = min(
            PALETTE, key=lambda rgb: sum((a - b) ** 2 for a, b in zip(rgb, wanted, strict=True))
        )
        self.put(color_index=PALETTE.index(nearest))
