"""Reads and planners, one module per subject."""
