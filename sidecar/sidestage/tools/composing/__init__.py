"""Tools for seeing the Set, editing notes and MIDI files."""

from sidestage.tools.composing import overview
from sidestage.tools.tool import Tool

TOOLS: tuple[Tool, ...] = (overview.get_set,)
