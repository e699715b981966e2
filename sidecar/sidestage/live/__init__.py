"""The link to the device, the mirror of the Set, and IDs."""
