"""The Max for Live device: its sources, and the build that turns them into an .amxd."""
