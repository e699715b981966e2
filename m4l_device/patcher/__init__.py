"""The device's patcher, and the .amxd file that holds it."""
