"""Tools for building, arranging and mixing."""

from sidestage.tools.tool import Tool

TOOLS: tuple[Tool, ...] = ()
