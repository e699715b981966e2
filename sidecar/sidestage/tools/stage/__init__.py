"""Tools for the show: keeping takes, Loopers, launching."""

from sidestage.tools.tool import Tool

TOOLS: tuple[Tool, ...] = ()
