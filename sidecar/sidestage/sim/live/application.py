"""Live's Application, and the base class of Remote Scripts."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from sidestage.sim.live.browser import Browser
from sidestage.sim.live.members import PYTHON_ONLY, QUERY, WATCH, Stored, derived, function
from sidestage.sim.live.objects import LiveObject

if TYPE_CHECKING:
    from sidestage.sim.live.runtime import Runtime
    from sidestage.sim.live.song import Song


class ControlSurface:
    """Max sees a Remote Script only if it derives from one of Ableton's base classes."""


class Application(LiveObject):
    root = "live_app"

    # One entry for each row of Live's settings; None is an empty row.
    control_surfaces: Stored[list[object]] = Stored([], WATCH)
    open_dialog_count = Stored(0, WATCH)
    current_dialog_message = Stored("")
    current_dialog_button_count = Stored(0)
    average_process_usage = Stored(0.0, WATCH)
    peak_process_usage = Stored(0.0, WATCH)

    def __init__(self, live: Runtime) -> None:
        super().__init__(live, control_surfaces=[])

    @cached_property
    def _browser(self) -> Browser:
        return Browser(self.live)

    @derived(PYTHON_ONLY)
    def browser(self) -> Browser:
        return self._browser

    @function(QUERY)
    def get_document(self) -> Song:
        return self.song

    @function(QUERY)
    def get_version_string(self) -> str:
        return self.live.switches.live_version

    @function(QUERY)
    def get_major_version(self) -> int:
        return int(self.get_version_string().split(".")[0])

    @function(QUERY)
    def get_minor_version(self) -> int:
        return int(self.get_version_string().split(".")[1])

    @function(QUERY)
    def get_bugfix_version(self) -> int:
        return 0
