"""Notes, notation, meter and MIDI files. Knows nothing of Live or MCP."""
