"""Tools for building, arranging and mixing."""

from sidestage.tools.devices import list_device_parameters
from sidestage.tools.editing.plan import edit_set
from sidestage.tools.tool import Tool

TOOLS: tuple[Tool, ...] = (list_device_parameters, edit_set)
