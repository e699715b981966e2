"""Sidestage lets an MCP agent work in a running Ableton Live Set."""

__version__ = "0.1.0"
